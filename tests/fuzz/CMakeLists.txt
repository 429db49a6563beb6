# libFuzzer needs clang, and Debian's ITK accepts only GCC. So clang compiles the parsers a second time, with
# sanitizers, and its objects take the place of those in the libraries. scripts/fuzz builds and runs this.
set(VOXGRAY_FUZZ_COMPILER clang++-22 CACHE STRING "A clang that has libFuzzer")
set(VOXGRAY_FUZZ_OPTIMISATION -O0 CACHE STRING "-O0 compiles sooner; -O1 suits long runs")

set(parsers formats/text formats/dicom formats/ct formats/dose formats/structures formats/phase_space
            formats/registration formats/spectrum formats/brachy input setup)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.cpp")
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS ${parsers})
add_library(fuzzed_parsers OBJECT EXCLUDE_FROM_ALL ${parsers})
set_target_properties(fuzzed_parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(fuzzed_parsers SYSTEM PRIVATE $<TARGET_PROPERTY:voxgray_formats,INCLUDE_DIRECTORIES>)
target_link_libraries(fuzzed_parsers PUBLIC voxgray_commands)

target_precompile_headers(fuzzed_parsers PRIVATE ${VOXGRAY_COMMON_HEADERS} <nlohmann/json.hpp>)
target_compile_options(fuzzed_parsers PRIVATE -fpch-instantiate-templates)

add_executable(fuzz_parsers EXCLUDE_FROM_ALL fuzz_parsers.cpp fuzz_dicom.cpp)
target_link_libraries(fuzz_parsers PRIVATE fuzzed_parsers voxgray::xxhash)
target_compile_definitions(fuzz_parsers PRIVATE SEED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
set(launcher ${CMAKE_CURRENT_SOURCE_DIR}/use_clang ${VOXGRAY_FUZZ_COMPILER})
foreach(target fuzzed_parsers fuzz_parsers)
  target_compile_options(${target} PRIVATE ${sanitizers} ${VOXGRAY_FUZZ_OPTIMISATION} -gline-tables-only -w)
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}" CXX_LINKER_LAUNCHER "${launcher}")
endforeach()
voxgray_batch(fuzzed_parsers ${parsers})
target_link_options(fuzz_parsers PRIVATE ${sanitizers})
