clgemm_add_tests(gemm SOURCES call_test.cpp planner_test.cpp LIBRARIES clgemm_gemm)
