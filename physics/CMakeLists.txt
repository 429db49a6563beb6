include(data.cmake)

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
