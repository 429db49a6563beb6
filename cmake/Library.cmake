# Half the time of compiling a small file goes into these headers, so they are compiled once for all.
set(VOXGRAY_COMMON_HEADERS
  <algorithm> <array> <chrono> <cmath> <filesystem> <fstream> <functional> <future> <map> <memory> <numeric>
  <optional> <ranges> <set> <span> <string> <variant> <vector> <fmt/format.h>)

# voxgray_precompiled(<target> HEADERS ... LIBRARIES ...) compiles those and more, for other targets to reuse.
function(voxgray_precompiled target)
  cmake_parse_arguments(ARG "" "" "HEADERS;LIBRARIES" ${ARGN})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${target} PRIVATE fmt::fmt Threads::Threads ${ARG_LIBRARIES})
  target_precompile_headers(${target} PRIVATE ${VOXGRAY_COMMON_HEADERS} ${ARG_HEADERS})
endfunction()

# voxgray_batch(<target> <source>...) compiles the sources of each folder as one text, which spares repeating the
# templates that they share, and halves the time. Their local names need not differ; see cmake/compile_batch.
function(voxgray_batch target)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  get_property(launcher TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
  list(PREPEND launcher ${PROJECT_SOURCE_DIR}/cmake/compile_batch)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP CXX_COMPILER_LAUNCHER "${launcher}")
endfunction()

# The same, only with the option VOXGRAY_BATCHES.
function(voxgray_batch_if_wanted target)
  if(VOXGRAY_BATCHES)
    voxgray_batch(${target} ${ARGN})
  endif()
endfunction()

# voxgray_library(<folder> [EXCEPT <regex>] PUBLIC ... PRIVATE ...) makes the static library voxgray_<folder> of
# every .cpp file in and below the current folder, and links it as target_link_libraries would.
function(voxgray_library folder)
  cmake_parse_arguments(ARG "" "EXCEPT" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.cpp)
  if(ARG_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCEPT})
  endif()
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
  add_library(voxgray_${folder} STATIC ${sources})
  target_link_libraries(voxgray_${folder} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  target_precompile_headers(voxgray_${folder} REUSE_FROM voxgray_common_headers)
  voxgray_batch_if_wanted(voxgray_${folder} ${sources})
endfunction()

# For a target without a loop over voxels or particles, which then compiles a quarter faster.
function(voxgray_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()
