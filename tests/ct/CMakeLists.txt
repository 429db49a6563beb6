voxgray_tests(ct SOURCES resample_test.cpp LIBRARIES voxgray_geometry)

# They share tests/apps' helpers, and so live there.
foreach(class
    test_ct.CtGeometry
    test_ct.CtFolders
    test_ct.CtCalibration
    test_ct_samples.CtSamples
    test_patient.Overrides
    test_patient.DoseUnits)
  string(REGEX REPLACE ".*\\." "Program." name ${class})
  add_test(NAME ${name} COMMAND ${VOXGRAY_TEST_PYTHON} -B -m unittest -v ${class}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/apps)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT VOXGRAY_BINARY=$<TARGET_FILE:voxgray>
    SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
