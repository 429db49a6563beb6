# These drive the shipped binary. Debian's python3-* packages load only in its own interpreter.
set(VOXGRAY_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "Python with numpy, nibabel, pydicom and jsonschema")

# A test for each class, so that ctest shows a class that was skipped as skipped. Base classes end in "Test".
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
foreach(path ${modules})
  cmake_path(GET path STEM module)
  file(STRINGS ${path} classes REGEX "^class ")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z0-9]+).*" "\\1")
  list(FILTER classes EXCLUDE REGEX "Test$")
  foreach(class ${classes})
    add_test(NAME Program.${class} COMMAND ${VOXGRAY_TEST_PYTHON} -B -m unittest -v ${module}.${class}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(Program.${class} PROPERTIES
      ENVIRONMENT VOXGRAY_BINARY=$<TARGET_FILE:voxgray>
      SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
  endforeach()
endforeach()
