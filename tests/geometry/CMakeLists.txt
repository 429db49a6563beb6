voxgray_tests(geometry SOURCES shapes_test.cpp LIBRARIES voxgray_geometry)
