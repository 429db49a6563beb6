find_package(ITK 5.2 REQUIRED COMPONENTS ITKGDCM ITKZLIB)

target_sources(voxgray_io PRIVATE
  io/ct/calibration_table.cpp
  io/ct/ct_image.cpp
  io/ct/dicom_series.cpp
  io/ct/egsphant.cpp
  io/ct/input_calibration.cpp
  io/ct/input_ct.cpp
  io/ct/input_structures.cpp
  io/ct/phantom_maps.cpp
  io/ct/scan.cpp
  io/ct/schneider.cpp
  io/ct/slice_stack.cpp
  io/dicom_file.cpp
  io/dicom_framing.cpp)
target_include_directories(voxgray_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(voxgray_io PRIVATE ${ITK_LIBRARIES})
