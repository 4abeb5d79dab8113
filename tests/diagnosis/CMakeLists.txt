clgemm_add_tests(diagnosis SOURCES causes_test.cpp verdict_test.cpp LIBRARIES clgemm_diagnosis)
