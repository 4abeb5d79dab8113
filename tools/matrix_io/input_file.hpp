// A file or a pipe, read once from start to end, as bytes or as lines.
#pragma once

#include "core/host_matrix.hpp"
#include "core/text.hpp"

#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace clgemm::matrix_io {

/// A file that cannot be read or written. The message names the file, the line and the cause.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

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

  /// Takes the file for text: from here on, it has no byte-order mark and no UTF-16. A table's
  /// syntax is ASCII, so UTF-8 and 8-bit code pages are read as they are.
  void decode();
  /// All of it, decoded.
  std::string_view take_text();

  const std::filesystem::path& path() const { return path_; }
  /// Unknown for a pipe.
  std::optional<Index> bytes_left() const { return bytes_left_; }

  /// Throws a FileError that names the file and the line, unless that is 0.
  template <class... Args>
  [[noreturn]] void fail_at(Index line, fmt::format_string<const Args&...> cause,
                            const Args&... args) const {
    throw FileError(at_line(line, formatted(cause, args...)));
  }
  /// At the latest line, if lines were read.
  [[noreturn]] void fail(std::string_view cause) const { fail_at(line_, "{}", cause); }
  template <class First, class... Rest>
  [[noreturn]] void fail(fmt::format_string<const First&, const Rest&...> cause, const First& first,
                         const Rest&... rest) const {
    fail_at(line_, cause, first, rest...);
  }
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

/// iconv's name for the UTF-16 that a file starts in, or null.
const char* wide_encoding(std::string_view start);
/// Takes from `bytes` all that is valid in `encoding`, and returns it as UTF-8.
std::string take_as_utf8(std::string_view& bytes, const char* encoding);

// A header's shape is not trusted: these fail `file` where it could overflow, or does not fit.
Layout checked_layout(const InputFile& file, Index rows, Index cols, Order order, Index batch = 1);
HostMatrix allocate(const InputFile& file, Type type, const Layout& layout);

}  // namespace clgemm::matrix_io
