clgemm_add_tests(gemm SOURCES planner_test.cpp LIBRARIES clgemm_gemm)
