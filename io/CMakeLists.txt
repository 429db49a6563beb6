find_package(nlohmann_json 3.11 REQUIRED)
find_package(ITK 5.2 REQUIRED COMPONENTS ITKCommon ITKIOImageBase ITKIONRRD ITKIONIFTI ITKIOMeta ITKZLIB)

add_library(voxgray_io
  benchmarks.cpp
  comparison_record.cpp
  dose_file.cpp
  egs_dose.cpp
  files.cpp
  image_file.cpp
  input.cpp
  input_materials.cpp
  input_phantom.cpp
  input_sources.cpp
  json_node.cpp
  output_folder.cpp
  run_record.cpp
  suggestion.cpp)
target_include_directories(voxgray_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_compile_definitions(voxgray_io PUBLIC VOXGRAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(voxgray_io
  PUBLIC voxgray_analysis voxgray_engine voxgray_geometry voxgray_physics fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json ${ITK_LIBRARIES})

foreach(name photon-6mv electron-20mev photon-60kev photon-6mv-implant)
  string(MAKE_C_IDENTIFIER benchmark_${name} function)
  voxgray_embed(voxgray_io ${function} ${PROJECT_SOURCE_DIR}/data/benchmarks/${name}.json)
endforeach()
