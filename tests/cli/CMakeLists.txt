clgemm_add_tests(cli SOURCES cli_test.cpp LIBRARIES clgemm_matrix_io nlohmann_json::nlohmann_json)
target_compile_definitions(test_cli PRIVATE CLGEMM_CLI="$<TARGET_FILE:clgemm-cli>")
add_dependencies(test_cli clgemm-cli)
