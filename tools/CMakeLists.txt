add_subdirectory(matrix_io)
