# Languages, warnings and the optional CUDA toolkit. Sets VOXGRAY_HAS_AVX2 and VOXGRAY_HAS_CUDA.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()

# Whether the target is x86-64, for which the flights are also compiled with AVX2.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" VOXGRAY_HAS_AVX2)

set(VOXGRAY_HAS_CUDA OFF)
if(VOXGRAY_CUDA)
  # NVIDIA's installers leave the toolkit off the PATH.
  find_program(VOXGRAY_NVCC nvcc PATHS /usr/local/cuda/bin)
  if(VOXGRAY_NVCC AND NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} ${VOXGRAY_NVCC})
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # "native" fails on a machine without a GPU. Machine code also runs on the later cards of its generation, so that
    # of 8.0 serves 8.6 and 8.9. Other generations compile the nearest older PTX when they first run.
    set(architectures 75-real 80-real 90)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known_architectures)
    if(known_architectures MATCHES compute_120)  # from CUDA 12.8 on
      list(APPEND architectures 120-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures")
    enable_language(CUDA)
    if(NOT DEFINED CMAKE_CUDA20_STANDARD_COMPILE_OPTION) # CMake 3.25.1 does not know the flag
      set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
      set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    find_package(CUDAToolkit REQUIRED)
    set(VOXGRAY_HAS_CUDA ON)
  endif()
endif()
message(STATUS "CUDA back end: ${VOXGRAY_HAS_CUDA}")

# The shared library needs position-independent code. Programs get the same, and not CMake's -fPIE, so that
# they can share its precompiled header.
add_compile_options($<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-fPIC,-fPIC>)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wfloat-conversion;-fno-math-errno>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math;--expt-relaxed-constexpr;--default-stream=per-thread>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
# A product fused with a sum rounds once and not twice. Compilers fuse where they see fit, so a history would depend on
# the instruction set, and on whether it ran in a pack of lanes.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
if(VOXGRAY_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()
