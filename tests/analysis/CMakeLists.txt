voxgray_tests(analysis
  SOURCES common_bins_test.cpp comparison_test.cpp dose_summary_test.cpp gamma_test.cpp structure_test.cpp
  LIBRARIES voxgray_analysis)
