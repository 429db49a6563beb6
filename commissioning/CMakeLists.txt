voxgray_library(commissioning PUBLIC voxgray_engine PRIVATE voxgray::cminpack)

voxgray_embed(voxgray_commissioning embedded_water_kernels ${PROJECT_SOURCE_DIR}/data/linacs/water_kernels.bin)
