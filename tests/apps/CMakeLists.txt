# These drive the shipped binary. Debian's python3-* packages load only in its own interpreter.
set(VOXGRAY_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "Python with numpy, nibabel, pydicom and jsonschema")

# A test for each class, so that ctest shows a class that was skipped as skipped.
foreach(class
    test_bench.Bench
    test_command_line.CommandLine
    test_compare.Compare
    test_compare.SampleFiles
    test_compare_power.ComparePower
    test_dvh.Dvh
    test_dvh.SampleStructures
    test_gamma.GammaCommand
    test_gamma.SampleGamma
    test_include_rule.IncludeRule
    test_report.Browser
    test_report.RunFiles
    test_rtdose.Convert
    test_rtdose.RtDoseInPlastimatch
    test_rtdose.RtDoseReading
    test_rtdose.RtDoseValidity
    test_rtdose.RtDoseWriting
    test_rtdose.SampleRtDose
    test_run.Results
    test_run.Plastimatch
    test_run.Safety
    test_schema.Schema)
  string(REGEX REPLACE ".*\\." "Program." name ${class})
  add_test(NAME ${name} COMMAND ${VOXGRAY_TEST_PYTHON} -B -m unittest -v ${class}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT VOXGRAY_BINARY=$<TARGET_FILE:voxgray>
    SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
