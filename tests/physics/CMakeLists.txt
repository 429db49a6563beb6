voxgray_tests(physics
  SOURCES charged_test.cpp chi_square.cpp data_test.cpp nist_test.cpp nuclide_test.cpp photon_test.cpp
          scattering_test.cpp
  LIBRARIES voxgray_physics)
target_compile_definitions(physics_tests PRIVATE NIST_FIXTURE="${CMAKE_CURRENT_SOURCE_DIR}/nist.txt")
