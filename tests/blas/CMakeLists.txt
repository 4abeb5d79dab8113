clgemm_add_tests(
  blas
  SOURCES ../support/rig.cpp
          harness.cpp
          reference_test.cpp
  LIBRARIES clgemm_exercise ${CMAKE_DL_LIBS})
