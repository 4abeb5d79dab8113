clgemm_add_tests(matrix_io SOURCES files_test.cpp fuzz_target.cpp market_test.cpp npy_test.cpp
                 table_rules_test.cpp table_test.cpp LIBRARIES clgemm_matrix_io)

if(CLGEMM_FUZZ)
  add_executable(fuzz_matrix_io fuzz_target.cpp)
  target_link_libraries(fuzz_matrix_io PRIVATE clgemm_matrix_io)
  target_link_options(fuzz_matrix_io PRIVATE -fsanitize=fuzzer)
endif()
