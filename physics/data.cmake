# Atomic data and the material library, decoded from the table that data/physics/make_tables.py writes.
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

add_library(voxgray_physics_data STATIC element_data.cpp material.cpp table_reader.cpp)
target_link_libraries(voxgray_physics_data PUBLIC voxgray_core)

voxgray_embed(voxgray_physics_data embedded_tables ${PROJECT_SOURCE_DIR}/data/physics/tables.bin)
file(GLOB notices CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/notices/*.txt)
voxgray_embed(voxgray_physics_data data_notices ${notices})
