#include "core/text.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

namespace clgemm::matrix_io {
namespace {

struct Reader {
  bool (*recognises)(std::string_view start);
  HostMatrix (*read)(InputFile& file);
};

constexpr Reader readers[] = {{starts_like_npy, read_npy}, {starts_like_market, read_market}};

struct Lookalike {
  std::string_view magic;
  std::string_view advice;
};

/// Files that are often taken for matrix files.
constexpr Lookalike lookalikes[] = {
    {"\x1f\x8b", "this is a gzip file; unpack it first, with gunzip or tar"},
    {"PK\x03\x04", "this is a zip archive, such as .npz or .xlsx; unpack or export one matrix"},
    {"\xff\xfe", "this is UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "this is UTF-16 text; save it as UTF-8"},
    {"MATLAB ", "this is a MATLAB file; save the matrix as .npy or Matrix Market"},
};

}  // namespace

HostMatrix read_matrix(const std::filesystem::path& path) {
  InputFile file(path);
  const std::string_view start = file.peek(4096);
  if (start.empty()) file.fail("the file is empty");
  for (const Reader& reader : readers)
    if (reader.recognises(start)) return reader.read(file);
  for (const Lookalike& lookalike : lookalikes)
    if (start.starts_with(lookalike.magic)) file.fail(lookalike.advice);
  file.fail(formatted(
      "unknown format: expected a .npy file or a %%MatrixMarket banner, but it starts with {}",
      excerpt(start.substr(0, start.find_first_of("\r\n", 1)))));
}

}  // namespace clgemm::matrix_io
