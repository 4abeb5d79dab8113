// A file or a pipe, read once from start to end, as bytes or as lines.
#pragma once

#include "core/types.hpp"
#include "matrix_io/encoding.hpp"

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace clgemm::matrix_io {

/// The views that it returns last until the next call of peek, take or next_line.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  /// A file that is already in memory.
  InputFile(std::string_view name, std::string_view content);

  /// The next `count` bytes; fewer only where the file ends.
  std::string_view peek(std::size_t count);
  /// As peek, and moves past them.
  std::string_view take(std::size_t count);
  /// The next line, without its LF, CRLF or CR.
  std::optional<std::string_view> next_line();

  /// From here on, takes the file for UTF-16 and hands out UTF-8.
  void decode_utf16(std::endian order);
  bool is_decoded() const { return decoder_.has_value(); }

  /// How many lines next_line has given.
  Index line() const { return line_; }
  const std::filesystem::path& path() const { return path_; }
  /// Unknown for a pipe, and for UTF-16.
  std::optional<Index> bytes_left() const { return bytes_left_; }

  /// Throws a FileError that names the file and, if lines were read, the latest one.
  [[noreturn]] void fail(std::string_view cause) const { fail_at(line_, cause); }
  /// Line 0 is none.
  [[noreturn]] void fail_at(Index line, std::string_view cause) const;

 private:
  void read_more(std::size_t count);
  void decode_from(std::size_t start);

  std::filesystem::path path_;
  std::ifstream stream_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::optional<Index> bytes_left_;
  Index line_ = 0;
  std::optional<Utf16Decoder> decoder_;
};

}  // namespace clgemm::matrix_io
