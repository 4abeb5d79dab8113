clgemm_add_tests(core SOURCES footprint_test.cpp formats_test.cpp host_matrix_test.cpp settings_test.cpp
                 LIBRARIES clgemm_core)
