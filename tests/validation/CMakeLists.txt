foreach(part references fano)
  add_test(NAME Validation.${part} COMMAND ${VOXGRAY_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/validate.py
                                           $<TARGET_FILE:voxgray> --quick --only ${part})
  set_tests_properties(Validation.${part} PROPERTIES COST 100)  # the longest start first
endforeach()

# One trial shows the decays within 5 %. How often the uncertainty covers them takes hundreds.
add_test(NAME Validation.study COMMAND ${VOXGRAY_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/study.py
                                       $<TARGET_FILE:voxgray> 1 --hours 4 24 168 --ct-matrix 256)
set_tests_properties(Validation.study PROPERTIES COST 100 SKIP_REGULAR_EXPRESSION "or set VOXGRAY_SAMPLE_FILES")

add_test(NAME Validation.tg195 COMMAND ${VOXGRAY_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/tg195.py
                                       $<TARGET_FILE:voxgray> --quick --case 2 --case 4 --beam "120 kVp"
                                       --histories 2e6 --jobs 1)
set_tests_properties(Validation.tg195 PROPERTIES COST 100 SKIP_REGULAR_EXPRESSION "or set VOXGRAY_SAMPLE_FILES")
