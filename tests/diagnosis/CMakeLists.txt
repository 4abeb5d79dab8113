clgemm_add_tests(diagnosis SOURCES causes_test.cpp coded_test.cpp indices_test.cpp partial_sums_test.cpp verdict_test.cpp LIBRARIES clgemm_diagnosis)
