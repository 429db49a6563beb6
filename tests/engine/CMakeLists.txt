voxgray_tests(engine LIBRARIES voxgray_engine)

if(VOXGRAY_HAS_AVX2)
  add_test(NAME CpuBackend.KeepsAvx2CodeToItself
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_avx2_symbols ${CMAKE_NM}
                   $<FILTER:$<TARGET_OBJECTS:voxgray_engine>,INCLUDE,flights_avx2>)
endif()
