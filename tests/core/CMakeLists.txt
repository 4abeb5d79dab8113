clgemm_add_tests(core SOURCES host_matrix_test.cpp LIBRARIES clgemm_core)
