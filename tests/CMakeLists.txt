find_package(GTest REQUIRED)
include(GoogleTest)

# One test program for a source folder: voxgray_tests(physics SOURCES ... LIBRARIES ...).
function(voxgray_tests name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_tests ${ARG_SOURCES})
  target_link_libraries(${name}_tests PRIVATE ${ARG_LIBRARIES} fmt::fmt GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

foreach(folder geometry physics tally engine analysis commissioning io apps validation api benchmarks fuzz)
  add_subdirectory(${folder})
endforeach()
