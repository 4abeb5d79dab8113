#include "matrix_io/table_text.hpp"

#include "core/text.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>

namespace clgemm::matrix_io {
namespace {

bool announces(const Row& text) { return text.start.ends_with(':') || text.start.ends_with('='); }

/// "3 x 4" and nothing else.
bool is_bare_shape(std::string_view text) {
  return !take_digits(text).empty() && take_prefix(text, " x ") && parse_integer(text);
}

/// Has "3x4" or "3 x 4" in it.
bool mentions_shape(std::string text) {
  std::erase(text, ' ');
  for (std::size_t x = 1; x + 1 < text.size(); ++x)
    if (is_one_of(text[x], "xX") && is_digit(text[x - 1]) && is_digit(text[x + 1])) return true;
  return false;
}

/// Signs of a title that outweigh the numbers in it.
bool is_worded_as_title(const Row& text, const Row& data) {
  const std::string& start = text.start;
  const bool capitalised = start[0] >= 'A' && start[0] <= 'Z';
  if (start.ends_with(':') || (text.lead.text.ends_with(':') && text.numbers <= 1)) return true;
  if (mentions_shape(start) && (capitalised || std::ranges::count_if(start, is_letter) > 3))
    return true;
  if (is_bare_shape(start) && text.filled != data.filled) return true;
  // "*** Result ***" is no overflow.
  if (start.starts_with('*')) return text.numbers == 0 && text.words > text.garbled;
  return capitalised && text.numbers == 1 && text.garbled == 0 && text.line + 1 < data.line;
}

}  // namespace

bool names_all_columns(const Row& text, const Row& data) {
  return text.filled >= data.filled && text.filled <= data.width && !announces(text);
}

bool names_all_but_first(const Row& text, const Row& data) {
  return text.width + 1 == data.width && text.entries() + 1 >= data.filled && !announces(text);
}

bool resembles_data(const Row& text, const Row& data) {
  const Index numeric = text.numbers + text.garbled;
  const Index names = text.entries() - numeric;
  if (text.label && data.label) return true;
  if (is_worded_as_title(text, data)) return false;
  if (text.filled == data.filled) return numeric >= names;
  const bool starts_so = !text.lead.is_word || is_garbled_number(text.lead.text);
  return numeric > (starts_so ? names : 2 * names);
}

bool holds_totals(const Row& row) { return row.is_numeric() && is_name_of_total(row.lead.text); }

std::string fault_of(const Row& row) {
  if (row.words > 0) return why_not_a_number(row.culprit);
  return formatted("{} does not belong with the other rows", excerpt(row.start));
}

std::string skipped(std::string_view what, std::span<const Row> rows) {
  const std::string where = rows.size() == 1
                                ? formatted("line {}", rows[0].line)
                                : formatted("lines {} to {}", rows[0].line, rows.back().line);
  return formatted("skipped the {} on {}: {}", what, where, excerpt(rows[0].start));
}

std::string counted(Index count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace clgemm::matrix_io
