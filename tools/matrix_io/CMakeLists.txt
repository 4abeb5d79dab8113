find_package(Iconv REQUIRED) # Part of the C library on Linux.

add_library(
  clgemm_matrix_io STATIC
  input_file.cpp market.cpp npy.cpp numbers.cpp other_formats.cpp output_file.cpp raw.cpp
  read_matrix.cpp write_matrix.cpp
  table/array.cpp table/cell.cpp table/line.cpp table/names.cpp table/octave.cpp table/phrases.cpp
  table/place.cpp table/read.cpp table/scan.cpp table/values.cpp table/write.cpp)
target_include_directories(clgemm_matrix_io PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(clgemm_matrix_io PUBLIC clgemm_core Iconv::Iconv)
