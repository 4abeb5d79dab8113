#include "core/text.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t telling_bytes = 4096;
constexpr std::string_view no_magic = "the file does not start as a .npy file does";
constexpr std::string_view no_banner = "the file does not start with a %%MatrixMarket banner";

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
    {"\xd0\xcf\x11\xe0\xa1\xb1", "this is an Excel workbook; save one sheet as CSV"},
    {"BZh91AY", "this is a bzip2 file; unpack it first"},
    {"\xfd\x37zXZ", "this is an xz file; unpack it first"},
    {"Octave-1-", "this is a binary Octave file; save the matrix with save -text"},
    {"\x89HDF", "this is an HDF5 file; save the matrix as .npy"},
};

void decode_if_utf16(InputFile& file) {
  if (const auto order = utf16_order(file.peek(telling_bytes))) file.decode_utf16(*order);
}

Format find_format(InputFile& file) {
  if (starts_like_npy(file.peek(telling_bytes))) return Format::npy;
  const std::string ending = lower_case(file.path().extension().string());
  const bool named_raw = ending == ".bin" || ending == ".raw";
  if (!named_raw) decode_if_utf16(file);
  const std::string_view start = file.peek(telling_bytes);
  if (starts_like_market(start)) return Format::market;
  if (named_raw) return Format::raw;
  if (start.empty()) file.fail("the file is empty");
  for (const Lookalike& lookalike : lookalikes)
    if (start.starts_with(lookalike.magic)) file.fail(lookalike.advice);
  // Without its banner, a list of coordinates would read as a table of three columns.
  if (ending == ".mtx")
    file.fail(formatted("{}; if it is a plain table, use --format table", no_banner));
  if (file.is_decoded() || is_narrow_text(start)) return Format::table;
  if (ending == ".npy") file.fail(formatted("{}; if it is a raw dump, use --format raw", no_magic));
  return Format::raw;
}

Format confirm_format(InputFile& file, Format format) {
  if (format == Format::market || format == Format::table) decode_if_utf16(file);
  const std::string_view start = file.peek(telling_bytes);
  if (format == Format::npy && !starts_like_npy(start)) file.fail(no_magic);
  if (format == Format::market && !starts_like_market(start)) file.fail(no_banner);
  return format;
}

MatrixFile read_as(Format format, InputFile& file, const TableOptions& table,
                   const std::optional<RawOptions>& raw) {
  if (format == Format::npy) return read_npy(file);
  if (format == Format::market) return read_market(file);
  if (format == Format::table) return read_table(file, table);
  if (!raw) file.fail("a raw dump needs its type, shape and order");
  return read_raw(file, *raw);
}

}  // namespace

MatrixSource::MatrixSource(const std::filesystem::path& path, std::optional<Format> format)
    : MatrixSource(InputFile(path), format) {}

MatrixSource::MatrixSource(InputFile file, std::optional<Format> format)
    : file_(std::make_unique<InputFile>(std::move(file))),
      format_(format ? confirm_format(*file_, *format) : find_format(*file_)) {}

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
