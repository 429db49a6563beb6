voxgray_library(formats
  PUBLIC voxgray_analysis voxgray_physics nlohmann_json::nlohmann_json PRIVATE ${ITK_LIBRARIES} voxgray::minizip)
target_include_directories(voxgray_formats SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
