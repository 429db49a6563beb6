voxgray_library(input PUBLIC voxgray_setup)
voxgray_optimise_lightly(voxgray_input)

foreach(name generic-6mv generic-10mv generic-6mv-fff mlcs halcyon-6mv-fff
    varian-6mv varian-10mv varian-15mv varian-18mv varian-6mv-fff varian-10mv-fff
    elekta-6mv elekta-10mv elekta-15mv elekta-18mv elekta-6mv-fff elekta-10mv-fff)
  string(MAKE_C_IDENTIFIER linac_${name} function)
  voxgray_embed(voxgray_input ${function} ${PROJECT_SOURCE_DIR}/data/linacs/${name}.json)
endforeach()

foreach(name ir192-microselectron-v2 ir192-gammamed-plus ir192-mbdca-generic i125-6711 pd103-theraseed-200)
  string(MAKE_C_IDENTIFIER capsule_${name} function)
  voxgray_embed(voxgray_input ${function} ${PROJECT_SOURCE_DIR}/data/sealed/${name}.json)
endforeach()
