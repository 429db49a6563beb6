voxgray_library(engine EXCEPT "/(cuda|mpi)/|/flights_avx2"
  PUBLIC voxgray_geometry voxgray_physics voxgray_tally PRIVATE voxgray::xxhash)

# With all their checks, the sanitizers take half a minute to compile the flights of a pack, and over a minute with AVX2.
# So the baseline keeps only some, among them that of every read from a table. Its source is that of the other.
set(light_checks -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,pointer-overflow,object-size)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  set_source_files_properties(cpu/flights_baseline.cpp PROPERTIES
    COMPILE_OPTIONS "${light_checks}" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# This is optimised in every kind of build, so that it leaves no inline function behind; see cpu/lane_flights.hpp.
if(VOXGRAY_HAS_AVX2)
  target_sources(voxgray_engine PRIVATE cpu/flights_avx2.cpp)
  set_source_files_properties(cpu/flights_avx2.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx2;-O2;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endif()

if(VOXGRAY_HAS_CUDA)
  target_sources(voxgray_engine PRIVATE cuda/cuda_backend.cu)
  target_link_libraries(voxgray_engine PRIVATE CUDA::cudart_static)
else()
  target_sources(voxgray_engine PRIVATE cuda/without_cuda.cpp)
endif()

# The program looks for this module at ../lib/voxgray from its own folder, here as after an installation.
if(VOXGRAY_HAS_MPI)
  add_library(voxgray_mpi MODULE mpi/mpi_ranks.cpp)
  target_link_libraries(voxgray_mpi PRIVATE voxgray_core MPI::MPI_C)
  target_compile_definitions(voxgray_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(voxgray_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/voxgray)
endif()
