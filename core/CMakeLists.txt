voxgray_library(core PUBLIC Threads::Threads fmt::fmt PRIVATE TBB::tbb)

target_include_directories(voxgray_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(voxgray_core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS VOXGRAY_VERSION="${PROJECT_VERSION}")
