add_subdirectory(matrix_io)
add_subdirectory(cli)
