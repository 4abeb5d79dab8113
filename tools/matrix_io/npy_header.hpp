// What precedes the data in a .npy file: a magic string, a version and a Python dictionary.
#pragma once

#include "core/types.hpp"
#include "matrix_io/input_file.hpp"

#include <bit>
#include <string>
#include <string_view>
#include <vector>

namespace clgemm::matrix_io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr char native_byte_order = std::endian::native == std::endian::little ? '<' : '>';

struct NpyHeader {
  /// Byte order, kind and size, as in "<f4".
  std::string descr;
  bool fortran_order = false;
  std::vector<Index> shape;
};

NpyHeader read_npy_header(InputFile& file);

/// The bytes of a version 1.0 header.
std::string encode(const NpyHeader& header);

/// As Python prints a tuple: "(2, 3)" or "(5,)".
std::string tuple_text(const std::vector<Index>& shape);

}  // namespace clgemm::matrix_io
