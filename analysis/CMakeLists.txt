add_library(voxgray_analysis
  common_bins.cpp
  comparison.cpp
  difference_noise.cpp
  dose_map.cpp
  dose_summary.cpp
  dvh.cpp
  gamma.cpp
  gamma_cell.cpp
  gamma_search.cpp
  time_activity.cpp)
target_link_libraries(voxgray_analysis PUBLIC voxgray_geometry PRIVATE fmt::fmt Threads::Threads)
