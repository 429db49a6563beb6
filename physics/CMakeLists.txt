include(data.cmake)

add_library(voxgray_physics INTERFACE)
target_link_libraries(voxgray_physics INTERFACE voxgray_physics_data)
