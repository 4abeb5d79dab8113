// Files that are often taken for matrix files.
#include "matrix_io/formats.hpp"

namespace clgemm::matrix_io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view as_npy = "save the matrix as .npy";
constexpr std::string_view unpack = "unpack it first";
constexpr std::string_view as_ascii = "save the matrix with save -ascii -double";
constexpr std::string_view as_csv = "save the matrix as CSV";

struct Signature {
  std::string_view name, advice;
  std::array<std::string_view, 4> magics;
  std::size_t offset = 0;
};

constexpr Signature signatures[] = {
    {"a gzip file, as R's .rds is too",
     "unpack it first, or save the matrix as CSV",
     {"\x1f\x8b\x08"}},
    {"a zip archive, such as .npz, .xlsx or PyTorch's .pt",
     "unpack or export one matrix",
     {"PK\x03\x04"}},
    {"a bzip2 file", unpack, {"BZh91AY"}},
    {"an xz file", unpack, {"\xfd\x37zXZ"}},
    {"a Zstandard file", unpack, {"\x28\xb5\x2f\xfd"}},
    {"an LZ4 file", unpack, {"\x04\x22\x4d\x18"}},
    {"a 7-Zip archive", unpack, {"7z\xbc\xaf"}},
    {"a RAR archive", unpack, {"Rar!\x1a"}},
    {"a tar archive", unpack, {"ustar"}, 257},
    {"a MATLAB file", as_ascii, {"MATLAB 5.0 MAT", "MATLAB 7.3 MAT"}},
    {"a binary Octave file", "save the matrix with save -text", {"Octave-1-"}},
    {"an Excel workbook", "save one sheet as CSV", {"\xd0\xcf\x11\xe0\xa1\xb1"}},
    {"an HDF5 file", as_npy, {"\x89HDF"}},
    {"a JLD2 file", as_npy, {"HDF5-based Julia"}},
    {"a NetCDF file", as_npy, {"CDF\x01", "CDF\x02", "CDF\x05"}},
    {"a FITS file", as_npy, {"SIMPLE  ="}},
    {"a GGUF file", as_npy, {"GGUF"}},
    {"a file from torch.save", as_npy, {"\x80\x02\x8a\x0a\x6c\xfc"}},
    {"a Python pickle", as_npy, {"\x80\x02\x63", "\x80\x03\x63", "\x80\x04\x95", "\x80\x05\x95"}},
    {"a Parquet file", as_csv, {"PAR1\x15"}},
    {"an Arrow or Feather file", as_csv, {"ARROW1"}},
    {"an SQLite database", as_csv, {"SQLite format 3"}},
    {"an R file", as_csv, {"X\n\0\0\0"sv, "RDX2\n", "RDX3\n"}},
    {"a binary Armadillo file", "save the matrix as arma_ascii or raw_binary", {"ARMA_MAT_BIN"}},
    {"a binary PETSc file", "view the matrix as ascii_matrixmarket", {"\0\x12\x7b\x50"sv}},
    {"a PNG image", as_npy, {"\x89PNG"}},
    {"a JPEG image", as_npy, {"\xff\xd8\xff\xe0"}},
    {"a TIFF image", as_npy, {"II*\0"sv, "MM\0*"sv}},
    {"a PDF document", as_csv, {"%PDF-"}},
};

/// Five integers: a code for the type, two extents, whether it is complex, and the length of the
/// name that follows.
bool is_matlab_4(std::string_view start, bool big_endian) {
  constexpr std::size_t header = 20;
  if (start.size() < header + 2) return false;
  const auto integer = [&](std::size_t index) {
    std::uint32_t value = 0;
    for (std::size_t byte = 0; byte < 4; ++byte)
      value = value << 8 |
              static_cast<unsigned char>(start[4 * index + (big_endian ? byte : 3 - byte)]);
    return value;
  };
  const std::uint32_t code = integer(0) - (big_endian ? 1000 : 0);
  std::string_view rest = start.substr(header);
  const auto name =
      take_while(rest, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
  return code <= 52 && code % 10 <= 2 && integer(3) <= 1 && is_letter(start[header]) &&
         integer(4) == name.size() + 1 && rest.starts_with('\0') && integer(1) > 0 &&
         integer(2) > 0;
}

}  // namespace

std::optional<std::string> other_format(std::string_view start, bool surely) {
  for (const auto& [name, advice, magics, offset] : signatures)
    for (const std::string_view magic : magics)
      if (magic.size() > (surely ? 3U : 0U) &&
          start.substr(std::min(offset, start.size())).starts_with(magic))
        return formatted("this is {}; {}", name, advice);
  // The length of a header in 8 bytes, and then the header, which is JSON.
  if (start.size() > 10 && start.substr(4, 6) == "\0\0\0\0{\""sv)
    return formatted("this is a .safetensors file; {}", as_npy);
  if (!surely && (is_matlab_4(start, false) || is_matlab_4(start, true)))
    return formatted("this is a MATLAB file of version 4; {}", as_ascii);
  return std::nullopt;
}

}  // namespace clgemm::matrix_io
