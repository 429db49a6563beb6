# Atomic data and the material library, decoded from the table that data/physics/make_tables.py writes.
add_library(voxgray_physics_data STATIC element_data.cpp material.cpp nuclide.cpp table_reader.cpp)
target_link_libraries(voxgray_physics_data PUBLIC voxgray_core)

voxgray_embed(voxgray_physics_data embedded_tables ${PROJECT_SOURCE_DIR}/data/physics/tables.bin)
voxgray_embed(voxgray_physics_data embedded_nuclides ${PROJECT_SOURCE_DIR}/data/physics/nuclides.bin)
file(GLOB notices CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/notices/*.txt)
voxgray_embed(voxgray_physics_data data_notices ${notices})

add_library(
  voxgray_physics STATIC
  bremsstrahlung.cpp
  charged_tables.cpp
  elastic.cpp
  goudsmit_saunderson.cpp
  photon_distributions.cpp
  photon_tables.cpp
  quantile_table.cpp
  stopping_power.cpp)
target_link_libraries(voxgray_physics PUBLIC voxgray_physics_data)
