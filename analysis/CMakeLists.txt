add_library(voxgray_analysis dose_summary.cpp)
target_link_libraries(voxgray_analysis PUBLIC voxgray_geometry PRIVATE fmt::fmt)
