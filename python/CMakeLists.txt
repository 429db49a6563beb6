execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# From Python 3.12 on, one module serves all later versions.
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(voxgray_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(voxgray_python PRIVATE voxgray_commands)
voxgray_batch_if_wanted(voxgray_python ${sources})
voxgray_optimise_lightly(voxgray_python)
foreach(library nanobind-static nanobind-static-abi3)
  if(TARGET ${library})
    target_compile_options(${library} PRIVATE -w)  # its warnings are not ours to mend
  endif()
endforeach()
# It shows the process nothing but its entry point, so that its copies of ITK, TBB and the CUDA runtime cannot be
# mixed up with those in SimpleITK, itk or PyTorch.
target_link_options(voxgray_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/bindings/exports.map)

# With build/*/python on the PYTHONPATH, the package runs from the checkout.
set_target_properties(voxgray_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/voxgray)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} voxgray/*.py)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/voxgray)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

# What pyproject.toml builds and puts into a wheel, beside the Python files.
add_custom_target(wheel_parts)
add_dependencies(wheel_parts voxgray_python voxgray)
if(SKBUILD)
  set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
  install(TARGETS voxgray_python LIBRARY DESTINATION voxgray ${in_wheel})
  install(TARGETS voxgray RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} ${in_wheel})
  if(VOXGRAY_HAS_MPI)
    install(TARGETS voxgray_mpi LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/lib/voxgray ${in_wheel})
  endif()
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/data/examples ${PROJECT_SOURCE_DIR}/data/schema
          DESTINATION ${SKBUILD_DATA_DIR}/share/voxgray ${in_wheel} PATTERN __pycache__ EXCLUDE)
  file(GLOB nanobind_licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${nanobind_licence} DESTINATION voxgray/licences RENAME nanobind.txt ${in_wheel})
  if(VOXGRAY_LICENCES)  # of the libraries that are linked in
    install(DIRECTORY ${VOXGRAY_LICENCES}/ DESTINATION voxgray/licences ${in_wheel})
  endif()
endif()
