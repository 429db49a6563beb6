add_library(voxgray_geometry calibration.cpp lattice.cpp matter.cpp resample.cpp shapes.cpp)
target_link_libraries(voxgray_geometry PUBLIC voxgray_core)
