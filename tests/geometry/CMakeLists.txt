voxgray_tests(geometry SOURCES resample_test.cpp shapes_test.cpp LIBRARIES voxgray_geometry)
