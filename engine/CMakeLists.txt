add_library(
  voxgray_engine STATIC
  backend.cpp
  batches.cpp
  channel_table.cpp
  cpu/cpu_backend.cpp
  majorant_table.cpp
  model.cpp
  settings.cpp
  simulation.cpp
  sources/alias_table.cpp
  sources/emissions.cpp
  sources/source_tables.cpp
  sources/voxel_emitter.cpp
  voxel_map.cpp
  zones.cpp)
target_link_libraries(voxgray_engine PUBLIC voxgray_physics voxgray_tally PRIVATE fmt::fmt)

if(VOXGRAY_HAS_CUDA)
  target_sources(voxgray_engine PRIVATE cuda/cuda_backend.cu)
  target_link_libraries(voxgray_engine PRIVATE CUDA::cudart_static)
else()
  target_sources(voxgray_engine PRIVATE cuda/without_cuda.cpp)
endif()
