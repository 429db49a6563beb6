target_sources(voxgray_geometry PRIVATE geometry/contour_voxels.cpp geometry/contours.cpp geometry/mask.cpp)
target_sources(voxgray_analysis PRIVATE analysis/dvh.cpp)
target_sources(voxgray_io PRIVATE
  io/structures/dvh_tables.cpp
  io/structures/mask_file.cpp
  io/structures/structure_set.cpp
  io/structures/structured_dose.cpp)
target_sources(voxgray PRIVATE apps/dvh.cpp)
