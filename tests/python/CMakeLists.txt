# Only two processes, since importing SciPy, matplotlib and SimpleITK takes longer than most of the tests.
foreach(part package influence)
  if(part STREQUAL influence)
    set(files test_influence.py test_examples.py)
  else()
    set(files --ignore=test_influence.py --ignore=test_examples.py)
  endif()
  add_test(NAME Python.${part} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${files}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Python.${part} PROPERTIES COST 50
    ENVIRONMENT "VOXGRAY_BINARY=$<TARGET_FILE:voxgray>;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endforeach()
