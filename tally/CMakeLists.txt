add_library(voxgray_tally STATIC dose_tally.cpp history_buffer.cpp packing.cpp)
target_link_libraries(voxgray_tally PUBLIC voxgray_core)
