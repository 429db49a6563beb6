find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

add_library(voxgray_core INTERFACE)
target_include_directories(voxgray_core INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(voxgray_core SYSTEM INTERFACE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(voxgray_core INTERFACE Threads::Threads)
