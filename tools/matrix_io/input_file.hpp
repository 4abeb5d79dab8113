// A file or a pipe, read once from start to end, as bytes or as lines.
#pragma once

#include "core/types.hpp"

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

  /// Takes the file for text: from here on, it has no byte-order mark and no UTF-16.
  void decode();
  /// All of it, decoded.
  std::string_view take_text();

  /// How many lines next_line has given.
  Index line() const { return line_; }
  const std::filesystem::path& path() const { return path_; }
  /// Unknown for a pipe.
  std::optional<Index> bytes_left() const { return bytes_left_; }

  /// Throws a FileError that names the file and, if lines were read, the latest one.
  [[noreturn]] void fail(std::string_view cause) const { fail_at(line_, cause); }
  /// Line 0 is none.
  [[noreturn]] void fail_at(Index line, std::string_view cause) const;
  /// The message of such a failure.
  std::string at_line(Index line, std::string_view cause) const;

 private:
  void read_more(std::size_t count);
  std::string_view take_rest();

  std::filesystem::path path_;
  std::ifstream stream_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::optional<Index> bytes_left_;
  Index line_ = 0;
};

}  // namespace clgemm::matrix_io
