find_package(Iconv REQUIRED) # Part of the C library on Linux.

add_library(
  clgemm_matrix_io STATIC
  allocate.cpp
  digit_counter.cpp
  encoding.cpp
  input_file.cpp
  market_reader.cpp
  market_writer.cpp
  npy_header.cpp
  npy_reader.cpp
  npy_writer.cpp
  other_formats.cpp
  output_file.cpp
  raw_reader.cpp
  raw_writer.cpp
  read_matrix.cpp
  table_array.cpp
  table_line.cpp
  table_names.cpp
  table_numbers.cpp
  table_octave.cpp
  table_phrases.cpp
  table_place.cpp
  table_reader.cpp
  table_scan.cpp
  table_values.cpp
  table_writer.cpp
  text.cpp
  write_matrix.cpp)
target_include_directories(clgemm_matrix_io PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(clgemm_matrix_io PUBLIC clgemm_core Iconv::Iconv)
