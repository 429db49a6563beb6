voxgray_library(setup PUBLIC voxgray_formats voxgray_engine voxgray_commissioning PRIVATE voxgray::xxhash)
