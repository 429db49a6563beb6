find_package(ITK 5.2 REQUIRED COMPONENTS ITKGDCM ITKZLIB)

target_sources(voxgray_io PRIVATE
  io/dicom_file.cpp
  io/dicom_framing.cpp)
target_include_directories(voxgray_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(voxgray_io PRIVATE ${ITK_LIBRARIES})
