find_package(GTest REQUIRED)
include(GoogleTest)

# The sanitizer's checks of each pointer take 40 % of the time to compile a test. The libraries keep them.
add_compile_options(
  $<$<AND:$<CONFIG:Debug>,$<COMPILE_LANGUAGE:CXX>>:-fno-sanitize=null,alignment,vptr,pointer-overflow,object-size>)

voxgray_precompiled(voxgray_test_headers HEADERS <random> <gmock/gmock.h> LIBRARIES GTest::gmock)

# voxgray_tests(<name> LIBRARIES ...) makes the program <name>_tests of every .cpp file in the current folder.
function(voxgray_tests name)
  cmake_parse_arguments(ARG "" "" "LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARG_LIBRARIES} fmt::fmt GTest::gmock GTest::gtest_main)
  target_precompile_headers(${name}_tests REUSE_FROM voxgray_test_headers)
  voxgray_batch_if_wanted(${name}_tests ${sources})
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

foreach(folder core geometry physics tally engine analysis commissioning formats input results apps validation api
               benchmarks fuzz)
  add_subdirectory(${folder})
endforeach()
if(VOXGRAY_PYTHON)
  add_subdirectory(python)
endif()
