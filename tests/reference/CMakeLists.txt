clgemm_add_tests(reference SOURCES coded_test.cpp gemm_test.cpp integer_test.cpp math_test.cpp summation_test.cpp tolerance_test.cpp
                 LIBRARIES clgemm_reference)
