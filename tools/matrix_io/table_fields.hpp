// Splitting a line of a table into fields.
#pragma once

#include "matrix_io/line_scanner.hpp"

#include <optional>
#include <string_view>

namespace clgemm::matrix_io {

struct TableField {
  /// Without blanks and quotes around it. It lasts until the scanner moves.
  std::string_view text;
  bool quoted = false;
};

/// Whether a line that starts so is a comment, a ruler such as "-----", or DOS's end of file.
bool is_comment(std::string_view line);

/// #N/A, #DIV/0! and their like in any language, which are no comments.
bool starts_with_spreadsheet_error(std::string_view text);

/// Where the imaginary part of "1e-3-2j" or "1+-2j" starts; 0 if there is no real part.
std::size_t imaginary_sign(std::string_view text);

/// The length of the word at the start of `text`, which ends at a blank or at one of `stops`. A
/// complex number is one word, be it "( 1, 2)" or "1 + 2i".
std::size_t word_length(std::string_view text, std::string_view stops);

class FieldSplitter {
 public:
  /// A separator of ' ' stands for any run of blanks.
  FieldSplitter(LineScanner& line, char separator) : line_(line), separator_(separator) {}

  /// A field that reaches the scanner's horizon is cut there, and is the line's last.
  std::optional<TableField> next();
  /// Whether the line ended in a backslash, as pandas marks a table that it has wrapped.
  bool is_continued() const { return continued_; }

 private:
  std::optional<TableField> take_quoted(std::string_view text);
  std::size_t delimited_length(std::string_view text) const;
  void pass_separator(std::string_view text);

  LineScanner& line_;
  char separator_;
  bool done_ = false;
  bool continued_ = false;
};

}  // namespace clgemm::matrix_io
