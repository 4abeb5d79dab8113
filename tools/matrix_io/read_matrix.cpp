// Tells a file's format, and hands it to the reader of that.
#include "matrix_io/formats.hpp"

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t telling_bytes = 4096;
constexpr std::string_view no_magic = "the file does not start as a .npy file does";
constexpr std::string_view no_banner = "the file does not start with a %%MatrixMarket banner";

/// The start of a file as it would read if it were text.
std::string as_text(std::string_view start) {
  const char* encoding = wide_encoding(start);
  return encoding == nullptr ? std::string(start) : take_as_utf8(start, encoding);
}

/// A stray control character is an error in a text, and a short dump may have none.
bool is_text(std::string_view start) {
  const std::string text = as_text(start);
  const auto count = [&](auto test) { return std::ranges::count_if(text, test); };
  const Index size = std::ssize(text), controls = count(is_control);
  const Index numeric = count([](char c) { return is_digit(c) || is_one_of(c, " \t\r\n.,;+-"); });
  const bool has_row = std::ranges::adjacent_find(text, [](char last, char next) {
                         return (is_digit(last) || is_one_of(last, ",; \t")) && is_line_end(next);
                       }) != text.end();
  if (controls > 0) return has_row && 16 * controls < size && 4 * numeric > size;
  // Taken for UTF-16, a dump of small whole numbers in f16 is "<@BD", and of eighths "048".
  if (wide_encoding(start) != nullptr && is_one_of('\0', start.substr(0, 2)) &&
      text.find_first_of("\r\n,") == none)
    return false;
  const bool is_whole = 2 * text.size() + 4 >= start.size();
  return is_whole && size > 0 &&
         (has_row || 2 * numeric > size || count([](char c) { return (c & 0x80) != 0; }) == 0);
}

FileFormat find_format(InputFile& file) {
  const std::string_view start = file.peek(telling_bytes);
  const std::optional<FileFormat> named = format_by_ending(file.path());
  const bool named_raw = named == FileFormat::raw;
  if (start.starts_with(npy_magic)) return FileFormat::npy;
  if (starts_like_market(as_text(start))) return FileFormat::market;
  if (const auto other = other_format(start, named_raw))
    file.fail("{}{}", *other, named_raw ? "; if it is a raw dump after all, use --format raw" : "");
  if (named_raw) return FileFormat::raw;
  if (start.empty()) file.fail("the file is empty");
  // Without its banner, a list of coordinates would read as a table of three columns.
  if (named == FileFormat::market)
    file.fail("{}; if it is a plain table, use --format table", no_banner);
  if (is_text(start)) return FileFormat::table;
  if (named == FileFormat::npy) file.fail("{}; if it is a raw dump, use --format raw", no_magic);
  return FileFormat::raw;
}

FileFormat confirm_format(InputFile& file, FileFormat format) {
  const std::string_view start = file.peek(telling_bytes);
  if (format == FileFormat::npy && !start.starts_with(npy_magic)) file.fail(no_magic);
  if (format == FileFormat::market && !starts_like_market(as_text(start))) file.fail(no_banner);
  return format;
}

}  // namespace

MatrixSource::MatrixSource(InputFile file, std::optional<FileFormat> format)
    : file_(std::move(file)),
      format_(format ? confirm_format(file_, *format) : find_format(file_)) {}

Readings MatrixSource::readings(const TableOptions& table, const std::optional<RawOptions>& raw) {
  InputFile file = std::move(file_);  // Its text goes with this call.
  if (format_ == FileFormat::raw && !raw) file.fail("a raw dump needs its type, shape and order");
  Readings readings;
  switch (format_) {
    case FileFormat::npy: readings.all.push_back({read_npy(file, keeps_bytes_)}); break;
    case FileFormat::market: readings.all.push_back({read_market(file)}); break;
    case FileFormat::raw: readings.all.push_back({read_raw(file, *raw)}); break;
    case FileFormat::table: readings = table::read(file, table); break;
  }
  for (Readings::One& reading : readings.all) reading.file.format = format_;
  return readings;
}

MatrixFile MatrixSource::read(const TableOptions& table, const std::optional<RawOptions>& raw) {
  Readings found = readings(table, raw);
  if (found.all.size() > 1) throw FileError(found.refusal());
  return std::move(found.all.front().file);
}

std::string Readings::refusal() const {
  std::vector<std::string> ways;
  ways.reserve(all.size());
  for (const auto& [file, flags] : all)
    ways.push_back(
        formatted("{} x {} with {}", file.matrix.layout.rows, file.matrix.layout.cols, flags));
  return formatted("{}: the matrix is {}", doubt, joined(ways, ", or "));
}

MatrixFile read_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  return MatrixSource(path, options.format).read(options.table, options.raw);
}

}  // namespace clgemm::matrix_io
