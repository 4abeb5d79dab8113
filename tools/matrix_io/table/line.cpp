#include "matrix_io/table/line.hpp"

namespace clgemm::matrix_io::table {
namespace {

/// A remark follows a number. A percent sign without a word after it belongs to the number.
std::string_view without_remark(std::string_view text) {
  const auto is_mark = [](char c) { return c == '#' || c == '%' || c == '/'; };
  for (std::string_view rest = text; take_while(rest, std::not_fn(is_mark)), !rest.empty();) {
    const std::string_view before = text.substr(0, text.size() - rest.size());
    const bool opens = !before.empty() && is_one_of(before.back(), " \t,;") && is_comment(rest);
    const std::string_view marks = take_while(rest, is_mark);
    if (!opens) continue;
    const std::string_view words = without_leading_blanks(rest);
    if ((marks[0] == '%' || marks.size() > 2) && (words.empty() || !is_letter(words[0]))) continue;
    const std::string_view head = before.substr(0, before.find_last_not_of(" \t,;\")") + 1);
    if (number_in(head.substr(head.find_last_of(" \t,;|\"(") + 1))) return before;
  }
  return text;
}

/// Without the semicolon that ends a row in Octave's source, the backslash with which pandas wraps
/// a table, and printed borders.
std::string_view without_borders(std::string_view text, char separator) {
  const std::string_view core = trimmed(text);
  if (core.size() > 1 && core.front() == '|' && core.back() == '|')
    return core.substr(1, core.size() - 2);
  const bool closed = core.ends_with(" \\") || (core.ends_with(';') && separator != ';');
  return closed ? text.substr(0, core.data() + core.size() - 1 - text.data()) : text;
}

/// Leaves the separator that follows the field.
std::string_view take_field(std::string_view& text, char separator) {
  const auto is_padding = [&](char c) { return is_blank(c) && c != separator; };
  if (text.starts_with('"') || text.starts_with('\'')) {
    std::size_t end = text.find(text[0], 1);
    while (end < text.size() - 1 && text[end + 1] == text[0]) end = text.find(text[0], end + 2);
    std::string_view rest = text.substr(end + 1);
    take_while(rest, is_padding);
    if (end != none && (rest.empty() || rest[0] == separator))
      return trimmed(std::exchange(text, rest).substr(1, end - 1));
  }
  const std::string_view field = text.substr(
      0, separator == ' ' ? word_length(text) : text.find(separator, parenthesis_length(text)));
  text.remove_prefix(field.size());
  return trimmed(field);
}

/// Those of Fortran's "1.50-2.25": each has as many decimals as the last, and the same exponent.
Cells numbers_run_together(std::string_view word) {
  if (word.find('.', word.find('.') + 1) == none) return {};
  std::string_view exponent = word.substr(word.rfind('.') + 1);
  const std::size_t decimals = take_digits(exponent).size();
  Cells numbers;
  for (; !word.empty(); word.remove_prefix(numbers.back().size())) {
    const std::size_t point = word.find('.');
    if (point == none || point == 0 || (decimals < 2 && !numbers.empty() && word[0] != '-'))
      return {};
    numbers.push_back(word.substr(0, point + 1 + decimals + exponent.size()));
    if (!parse_real(numbers.back())) return {};
  }
  return numbers;
}

}  // namespace

std::optional<std::string_view> Lines::next() {
  if (rest.empty()) return std::nullopt;
  ++number;
  const std::string_view line = take_while(rest, std::not_fn(is_line_end));
  take_prefix(rest, "\r");
  take_prefix(rest, "\n");
  return line;
}

Line::Line(Index line_number, std::string_view whole, char separator, Index& repeats)
    : number(line_number), text(whole) {
  std::string_view rest = without_borders(without_remark(text), separator);
  if (separator != ':') label = take_label(rest);
  for (;; rest.remove_prefix(1)) {
    take_while(rest, [&](char c) { return c == ' ' || (is_blank(c) && c != separator); });
    if (separator == ' ' && rest.empty()) break;
    const std::string_view field = take_field(rest, separator);
    // Fortran writes 3*1.0 for three of them; "2*3" is more likely a shape.
    std::string_view value = field;
    const Index times = bare_integer_in(take_digits(value)).value_or(0);
    if (times > 0 && take_prefix(value, "*") && value.size() < 64 && contains(value, ".")) {
      repeats = std::min(repeats + times, most_repeats + 1);
      cells.insert(cells.end(), repeats > most_repeats ? 1 : times, value);
    } else if (const Cells parts = numbers_run_together(field);
               separator == ' ' && !parts.empty()) {
      cells.insert(cells.end(), parts.begin(), parts.end());
    } else {
      cells.push_back(field);
    }
    if (rest.empty()) break;
  }

  bool words_lead = true;
  for (Index cell = 0; cell < width(); ++cell) {
    if (cells[cell].empty()) continue;
    if (filled == 0) first = cell;
    filled = cell + 1;
    const bool is_word = !number_in(cells[cell]);
    if (is_word) words_lead &= numbers == 0 && (separator == ' ' || words == 0);
    if (is_word && is_garbled(cells[cell])) ++garbled;
    ++(is_word ? words : numbers);
  }
  is_row = words_lead && numbers > 0;
  if (!is_row || words < 2) return;
  cells[first] = {cells[first].data(), cells[first + words - 1].end()};
  cells.erase(cells.begin() + first + 1, cells.begin() + first + words);
  filled -= words - 1;
}

bool Line::is_quoted(Index cell) const {
  const char* start = cells[cell].data();
  return !cells[cell].empty() && start > text.data() && is_one_of(*(start - 1), "\"'");
}

std::string Line::fault() const {
  const auto weight = [&](std::string_view cell) {
    return cell.empty() || number_in(cell) ? 0 : is_garbled(cell) ? 3 : cell != lead() ? 2 : 1;
  };
  return cells.empty() ? "the row is empty" : why_not_a_number(std::ranges::max(cells, {}, weight));
}

bool is_comment(std::string_view text) {
  take_while(text, is_blank);
  const std::string_view word = text.substr(0, text.substr(0, 32).find_first_of(" \t,;|\""));
  // A spreadsheet's column of row numbers is often named "#".
  if (text.starts_with('#'))
    return !text.starts_with("#,") && !text.starts_with("#;") && !is_spreadsheet_error(word);
  if (text.starts_with('%') || text.starts_with("//") || text == "\x1a") return true;
  return text.size() >= 3 && text.find_first_not_of("-=_`|+: ") == none;
}

}  // namespace clgemm::matrix_io::table
