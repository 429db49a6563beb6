cmake_minimum_required(VERSION 3.25)
# C is for ITK, whose package file looks for HDF5.
project(voxgray VERSION 0.8.0 LANGUAGES C CXX)

option(VOXGRAY_CUDA "Build the CUDA back end if a toolkit is found" ON)
option(VOXGRAY_MPI "Build the MPI module if MPI is found" ON)
option(VOXGRAY_WERROR "Treat compiler warnings as errors" OFF)
option(VOXGRAY_BATCHES "Compile the sources of each folder together, which suits a build from nothing" OFF)
if(SKBUILD)  # pip is building
  option(VOXGRAY_PYTHON "Build the Python package" ON)
  option(VOXGRAY_TESTS "Build the tests" OFF)
else()
  option(VOXGRAY_PYTHON "Build the Python package" OFF)
  option(VOXGRAY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
endif()

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Library.cmake)

set(VOXGRAY_HAS_MPI OFF)
if(VOXGRAY_MPI)
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    set(VOXGRAY_HAS_MPI ON)
  endif()
endif()
message(STATUS "MPI module: ${VOXGRAY_HAS_MPI}")

voxgray_precompiled(voxgray_common_headers)

# A folder uses only those before it; docs/architecture.md has the rule.
foreach(folder core geometry physics tally engine analysis commissioning formats setup input results commands
               apps api)
  add_subdirectory(${folder})
endforeach()
if(VOXGRAY_PYTHON)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()

if(VOXGRAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
