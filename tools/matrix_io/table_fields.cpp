#include "matrix_io/table_fields.hpp"

#include "matrix_io/text.hpp"

#include <algorithm>

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// A comment after a row's last field. A percent sign alone belongs to its number.
bool is_remark(std::string_view text) {
  if (text.starts_with('%')) {
    const std::string_view words = without_leading_blanks(text.substr(1));
    return !words.empty() && is_letter(words.front());
  }
  // A spreadsheet's column of row numbers is often named "#".
  if (text.starts_with("#,") || text.starts_with("#;")) return false;
  return text.starts_with("//") || (text.starts_with('#') && !starts_with_spreadsheet_error(text));
}

/// Nothing, a comment, the semicolon that ends a row in Octave's source, or a printed border.
bool ends_row(std::string_view text, char separator) {
  if ((separator != ';' && text.starts_with(';')) || (separator == ' ' && text.starts_with('|')))
    text = without_leading_blanks(text.substr(1));
  return text.empty() || (text.front() != separator && is_remark(text));
}

/// The length of "(...)" at the start of `text`, or 0.
std::size_t parenthesis_length(std::string_view text) {
  if (!text.starts_with('(')) return 0;
  const std::size_t end = text.find_first_of("()", 1);
  return end != none && text[end] == ')' ? end + 1 : 0;
}

std::size_t end_of_word(std::string_view text, std::size_t from, std::string_view stops) {
  while (from < text.size() && !is_blank(text[from]) && !is_one_of(text[from], stops)) ++from;
  return from;
}

std::size_t end_of_blanks(std::string_view text, std::size_t from) {
  return text.size() - without_leading_blanks(text.substr(from)).size();
}

}  // namespace

bool is_comment(std::string_view line) {
  const bool ruler = line.size() >= 3 && line.find_first_not_of("-=_`|+: ") == none;
  return ruler || line == "\x1a" || line.starts_with('%') || is_remark(line);
}

bool starts_with_spreadsheet_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  const std::string_view word = text.substr(0, end_of_word(text, 0, ",;|\""));
  const bool shouts = word.size() > 3 && is_one_of(word.back(), "!?") &&
                      std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return shouts || word == "#N/A" || word == "#NV" || word == "#N/D" || word == "#N/B";
}

std::size_t imaginary_sign(std::string_view text) {
  for (std::size_t place = 1; place < text.size(); ++place)
    if (is_one_of(text[place], "+-") && !is_one_of(text[place - 1], "eEdDpP")) return place;
  return 0;
}

std::size_t word_length(std::string_view text, std::string_view stops) {
  const std::size_t end = end_of_word(text, parenthesis_length(text), stops);
  if (end == 0 || is_one_of(text[end - 1], "ij)")) return end;
  // pandas pads between the sign and the imaginary part.
  const std::size_t sign = is_one_of(text[end - 1], "+-") ? end - 1 : end_of_blanks(text, end);
  if (sign == text.size() || !is_one_of(text[sign], "+-")) return end;
  const std::size_t first = end_of_blanks(text, sign + 1);
  const std::size_t last = end_of_word(text, first, stops);
  const bool imaginary =
      is_one_of(text[last - 1], "ij") && imaginary_sign(text.substr(first, last - first)) == 0;
  return imaginary ? last : end;
}

std::optional<TableField> FieldSplitter::next() {
  if (done_) return std::nullopt;
  line_.skip_blanks(separator_);
  const std::string_view text = line_.rest();
  continued_ = separator_ == ' ' && text.starts_with('\\') && trimmed(text).size() == 1;
  if (continued_ || ends_row(text, separator_)) {
    done_ = true;
    return separator_ == ' ' ? std::nullopt : std::optional(TableField{});
  }
  if (const auto field = take_quoted(text)) return field;

  std::size_t length = separator_ == ' ' ? word_length(text, "") : delimited_length(text);
  done_ = length == LineScanner::horizon;
  if (done_) return TableField{text};
  if (separator_ == ' ' && length > 1 && text[length - 1] == ';' &&
      ends_row(text.substr(length - 1), separator_))
    --length;
  line_.skip(length);
  pass_separator(text.substr(length));
  return TableField{trimmed(text.substr(0, length))};
}

std::optional<TableField> FieldSplitter::take_quoted(std::string_view text) {
  const char quote = text.front();
  if (quote != '"' && quote != '\'') return std::nullopt;
  std::size_t end = text.find(quote, 1);
  while (end != none && text.substr(end + 1).starts_with(quote)) end = text.find(quote, end + 2);
  if (end == none) return std::nullopt;
  const std::size_t next =
      separator_ == ' ' ? end + 1 : std::min(text.find_first_not_of(' ', end + 1), text.size());
  if (next == LineScanner::horizon) return std::nullopt;
  if (next < text.size() && (separator_ == ' ' ? !is_blank(text[next]) : text[next] != separator_))
    return std::nullopt;
  line_.skip(next);
  pass_separator(text.substr(next));
  return TableField{trimmed(text.substr(1, end - 1)), true};
}

std::size_t FieldSplitter::delimited_length(std::string_view text) const {
  std::size_t end = parenthesis_length(text);
  for (; end < text.size() && text[end] != separator_; ++end) {
    const bool may_end = text[end] == ';' || (end > 0 && text[end - 1] == ' ');
    if (may_end && ends_row(text.substr(end), separator_)) break;
  }
  return end;
}

void FieldSplitter::pass_separator(std::string_view text) {
  if (separator_ == ' ') return;
  done_ = !text.starts_with(separator_);
  if (!done_) line_.skip(1);
}

}  // namespace clgemm::matrix_io
