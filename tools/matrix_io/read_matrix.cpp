#include "core/text.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t telling_bytes = 4096;

struct Lookalike {
  std::string_view magic;
  std::string_view advice;
};

/// Files that are often taken for matrix files.
constexpr Lookalike lookalikes[] = {
    {"\x1f\x8b\x08", "this is a gzip file; unpack it first, with gunzip or tar"},
    {"PK\x03\x04", "this is a zip archive, such as .npz or .xlsx; unpack or export one matrix"},
    {"MATLAB 5.0", "this is a MATLAB file; save the matrix with save -ascii -double"},
    {"MATLAB 7.3", "this is a MATLAB file; save the matrix with save -ascii -double"},
    {"\x89HDF", "this is an HDF5 file; save the matrix as .npy"},
};

bool is_named_raw(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  return ending == ".bin" || ending == ".raw";
}

bool is_text(std::string_view bytes) {
  return std::ranges::all_of(bytes,
                             [](unsigned char c) { return c >= ' ' || (c >= '\t' && c <= '\r'); });
}

Format format_of(InputFile& file) {
  const std::string_view start = file.peek(telling_bytes);
  if (starts_like_npy(start)) return Format::npy;
  if (starts_like_market(start)) return Format::market;
  if (is_named_raw(file.path())) return Format::raw;
  if (start.empty()) file.fail("the file is empty");
  for (const Lookalike& lookalike : lookalikes)
    if (start.starts_with(lookalike.magic)) file.fail(lookalike.advice);
  return is_text(start) ? Format::table : Format::raw;
}

MatrixFile read_as(Format format, InputFile& file, const TableOptions&,
                   const std::optional<RawOptions>& raw) {
  if (format == Format::npy) return read_npy(file);
  if (format == Format::market) return read_market(file);
  if (format == Format::raw && !raw) file.fail("a raw dump needs its type, shape and order");
  if (format == Format::raw) return read_raw(file, *raw);
  file.fail("unknown format: expected a .npy file or a %%MatrixMarket banner");
}

}  // namespace

MatrixSource::MatrixSource(const std::filesystem::path& path, std::optional<Format> format)
    : MatrixSource(InputFile(path), format) {}

MatrixSource::MatrixSource(InputFile file, std::optional<Format> format)
    : file_(std::make_unique<InputFile>(std::move(file))),
      format_(format ? *format : format_of(*file_)) {
  if (format == Format::npy && !starts_like_npy(file_->peek(telling_bytes)))
    file_->fail("the file does not start as a .npy file does");
  if (format == Format::market && !starts_like_market(file_->peek(telling_bytes)))
    file_->fail("the file does not start with a %%MatrixMarket banner");
}

MatrixSource::MatrixSource(MatrixSource&&) noexcept = default;
MatrixSource& MatrixSource::operator=(MatrixSource&&) noexcept = default;
MatrixSource::~MatrixSource() = default;

MatrixFile MatrixSource::read(const TableOptions& table, const std::optional<RawOptions>& raw) {
  MatrixFile result = read_as(format_, *file_, table, raw);
  result.format = format_;
  return result;
}

MatrixFile read_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  return MatrixSource(path, options.format).read(options.table, options.raw);
}

}  // namespace clgemm::matrix_io
