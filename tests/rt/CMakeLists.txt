voxgray_tests(gamma SOURCES gamma_test.cpp LIBRARIES voxgray_analysis)
