add_library(
  clgemm_matrix_io STATIC
  allocate.cpp
  input_file.cpp
  market_reader.cpp
  market_writer.cpp
  npy_header.cpp
  npy_reader.cpp
  npy_writer.cpp
  output_file.cpp
  raw_reader.cpp
  raw_writer.cpp
  read_matrix.cpp
  text.cpp
  write_matrix.cpp)
target_include_directories(clgemm_matrix_io PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(clgemm_matrix_io PUBLIC clgemm_core)
