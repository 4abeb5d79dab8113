#include "matrix_io/table_text.hpp"

#include "core/text.hpp"
#include "matrix_io/text.hpp"

namespace clgemm::matrix_io {
namespace {

bool announces(const Row& text) { return text.start.ends_with(':') || text.start.ends_with('='); }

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
  // "*** Result ***" is no overflow.
  if (text.numbers == 0 && names > 0 && text.start.starts_with('*')) return false;
  if (text.filled == data.filled) return numeric >= names;
  const bool starts_so = !text.lead.is_word || is_garbled_number(text.lead.text);
  return numeric > (starts_so ? names : 2 * names);
}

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
