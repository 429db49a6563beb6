add_test(NAME Validation.Quick
         COMMAND ${VOXGRAY_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/validate.py $<TARGET_FILE:voxgray> --quick)
