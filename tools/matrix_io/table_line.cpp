#include "matrix_io/table_line.hpp"

#include <utility>
#include <vector>

namespace clgemm::matrix_io {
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
std::vector<std::string_view> numbers_run_together(std::string_view word) {
  if (word.find('.', word.find('.') + 1) == none) return {};
  std::string_view exponent = word.substr(word.rfind('.') + 1);
  const std::size_t decimals = take_digits(exponent).size();
  std::vector<std::string_view> numbers;
  for (; !word.empty(); word.remove_prefix(numbers.back().size())) {
    const std::size_t point = word.find('.');
    if (point == none || point == 0 || (decimals < 2 && !numbers.empty() && word[0] != '-'))
      return {};
    numbers.push_back(word.substr(0, point + 1 + decimals + exponent.size()));
    if (!parse_real(numbers.back())) return {};
  }
  return numbers;
}

/// Takes "(3," or "[3][" and the like from the start of `text`.
bool take_position(std::string_view& text) {
  if (!take_prefix(text, "(") && !take_prefix(text, "[")) return false;
  take_while(text, is_blank);
  return !take_digits(text).empty() && (take_prefix(text, ",") || take_prefix(text, "]["));
}

}  // namespace

void Series::add(std::optional<Index> value) {
  const Index next = value.value_or(0);
  if (size == 0) first = next;
  if (size == 1) step = next - last;
  bare &= value.has_value();
  even &= bare && (size == 0 || next - last == step);
  rises &= size == 0 || next > last;
  may_name &= bare && next >= 0 && (size == 0 || next != last);
  last = next;
  ++size;
}

void Counts::operator+=(const Counts& more) {
  for (const auto count : {&Counts::numbers, &Counts::complex, &Counts::words, &Counts::garbled,
                           &Counts::bare, &Counts::dressed, &Counts::lengthy})
    this->*count += more.*count;
}

std::optional<Index> Splitter::split(std::string_view text,
                                     const std::function<void(std::string_view)>& visit) {
  text = without_borders(without_remark(text), separator);
  const auto label = separator == ':' ? std::nullopt : take_label(text);
  for (;; text.remove_prefix(1)) {
    take_while(text, [&](char c) { return c == ' ' || (is_blank(c) && c != separator); });
    if (separator == ' ' && text.empty()) return label;
    const std::string_view field = take_field(text, separator);
    // Fortran writes 3*1.0 for three of them; "2*3" is more likely a shape.
    std::string_view value = field;
    const std::string_view count = take_digits(value);
    const bool repeats = take_prefix(value, "*") && value.size() < 64 && contains(value, ".");
    const Index times = repeats ? bare_integer_in(count).value_or(0) : 0;
    repeats_left = std::max<Index>(repeats_left - times, -1);
    for (Index time = 0; time < times && repeats_left >= 0; ++time) visit(value);
    const auto parts = numbers_run_together(separator == ' ' && times == 0 ? field : "");
    for (const std::string_view part : parts) visit(part);
    if (times == 0 && parts.empty()) visit(field);
    if (text.empty()) return label;
  }
}

Line Splitter::summarise(Index number, std::string_view text) {
  Line line;
  line.number = number;
  line.text = text;
  bool words_lead = true;
  line.label = split(text, [&](std::string_view word) {
    ++line.width;
    if (word.empty()) return;
    if (word.data() > text.data() && is_one_of(*(word.data() - 1), "\"'")) ++line.quoted;
    if (line.entries() == 0) line.first = line.width - 1;
    if (line.entries() < 2) (line.entries() == 0 ? line.lead : line.second) = word;
    line.last = word;
    line.filled = line.width;
    if (const auto value = number_in(word)) {
      const auto integer = bare_integer_in(word);
      line.series.add(integer);
      if (line.numbers++ == 0) line.start = word;
      if (integer) ++line.bare;
      if (word.ends_with(".0") || word.ends_with(",0") || word.ends_with("j)")) ++line.dressed;
      if (word.size() > 7) ++line.lengthy;
      if (value->is_complex) ++line.complex;
      return;
    }
    const bool garbled = is_garbled(word);
    if (line.garbled == 0 &&
        (garbled || line.words == 0 || line.culprit.data() == line.lead.data()))
      line.culprit = word;
    line.garbled += garbled ? 1 : 0;
    words_lead &= line.numbers == 0 && (separator == ' ' || line.words == 0);
    if (words_lead) line.names = line.width;
    ++line.words;
  });
  line.is_row = words_lead && line.numbers > 0;
  return line;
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

std::optional<Index> take_label(std::string_view& text) {
  std::string_view rest = without_leading_blanks(text);
  const std::string name = lower_case(take_while(rest, is_letter));
  take_while(rest, is_blank);
  const bool bracketed = take_prefix(rest, "[");
  take_while(rest, is_blank);
  const auto ordinal = bare_integer_in(take_digits(rest));
  if (!ordinal || (bracketed && !take_prefix(rest, ",]") && !take_prefix(rest, "]"))) return {};
  const bool colon = take_prefix(rest, ":") || take_prefix(rest, " :");
  if (!colon && (name.empty() ? !bracketed : name != "row")) return {};
  if (rest.empty() || !is_blank(rest[0])) return {};
  text = rest;
  return ordinal;
}

bool is_sparse(std::string_view text) {
  if (contains(text, "indices=")) return true;
  const bool labelled = take_label(text).has_value();
  text = trimmed(text);

  // "row,col,value"
  std::string_view rest = text;
  const auto take_name = [&] {
    take_while(rest, [](char c) { return is_one_of(c, " \t,;\""); });
    return lower_case(take_while(rest, is_letter));
  };
  if (is_among(take_name(), {"i", "row"}) && is_among(take_name(), {"j", "col", "column"}))
    return !is_among(take_name(), {"", "k"}) && take_name().empty();

  // "(0, 1) 2.5" and "C[0][1] = 2.5", but not the two complex numbers "(0,1) (2,5)".
  rest = text;
  take_while(rest, is_letter);
  if (!take_position(rest)) return false;
  const bool spaced = !take_while(rest, is_blank).empty();
  if (!take_digits(rest).empty() && (take_prefix(rest, ")") || take_prefix(rest, "]"))) {
    rest = without_leading_blanks(rest);
    if (!take_prefix(rest, "->")) take_while(rest, [](char c) { return c == '=' || c == ':'; });
    rest = trimmed(rest);
    const bool is_pair = rest.starts_with('(') && contains(rest, ",");
    if (number_in(rest) && (!is_pair || spaced != contains(rest, ", "))) return true;
  }

  // "row 0: (0, 1.5) (1, 2.5)"
  Index pairs = 0, fractions = 0;
  for (rest = text; take_position(rest) && spaced; ++pairs) {
    fractions += contains(take_while(rest, [](char c) { return c != ')'; }), ".") ? 1 : 0;
    take_while(rest, [](char c) { return c == ')' || is_blank(c); });
  }
  return rest.empty() && pairs > 0 && (labelled || (pairs > 1 && fractions == pairs));
}

}  // namespace clgemm::matrix_io
