voxgray_tests(io SOURCES input_test.cpp output_test.cpp LIBRARIES voxgray_io)
