clgemm_add_tests(matrix_io SOURCES files_test.cpp market_test.cpp npy_test.cpp
                 LIBRARIES clgemm_matrix_io)
