clgemm_add_tests(
  blas
  SOURCES convert_test.cpp
          extras_test.cpp
          harness.cpp
          level1_test.cpp
          level2_test.cpp
          level3_test.cpp
          openblas_test.cpp
          overlap_test.cpp
          proof_test.cpp
          rank_update_test.cpp
          reference_test.cpp
          search_test.cpp
          workspace_test.cpp
  LIBRARIES clgemm_test_rig clgemm_exercise ${CMAKE_DL_LIBS})

# In the oldest standards that the headers promise.
clgemm_add_tests(views SOURCES views_from_c.c views_test.cpp LIBRARIES clgemm clgemm_opencl)
set_target_properties(test_views PROPERTIES CXX_STANDARD 17)
