voxgray_tests(commissioning SOURCES fit_test.cpp LIBRARIES voxgray_io)
