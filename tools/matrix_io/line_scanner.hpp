// Lines of any length, seen through a window of a fixed size.
#pragma once

#include "matrix_io/input_file.hpp"

#include <string_view>

namespace clgemm::matrix_io {

class LineScanner {
 public:
  static constexpr std::size_t horizon = 4096;

  explicit LineScanner(InputFile& file) : file_(file), line_(file.line()) {}

  /// Moves to the start of the next line, if there is one.
  bool next_line();

  /// What is left of the line, up to the horizon. The view lasts until the next call.
  std::string_view rest() {
    if (window_.size() < horizon && !reaches_end_) slide();
    return window_.substr(0, horizon);
  }
  /// Moves past the start of rest().
  void skip(std::size_t count) { window_.remove_prefix(count); }
  /// Stops at `separator`, even if it is a tab.
  void skip_blanks(char separator = ' ');

  /// Whether the file stops within this line. Known once the rest is in view.
  bool lacks_line_end() const { return lacks_line_end_; }
  Index line() const { return line_; }
  const InputFile& file() const { return file_; }
  [[noreturn]] void fail(std::string_view cause) const { file_.fail_at(line_, cause); }

 private:
  void slide();

  InputFile& file_;
  Index line_;
  std::string_view window_;
  /// The window's size before anything was skipped.
  std::size_t peeked_ = 0;
  bool reaches_end_ = true;
  bool lacks_line_end_ = false;
  bool within_line_ = false;
};

}  // namespace clgemm::matrix_io
