#include "matrix_io/table_row.hpp"

#include "matrix_io/text.hpp"

#include <algorithm>

namespace clgemm::matrix_io {
namespace {

bool is_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return std::ranges::all_of(text, is_digit);
}

/// The number at the end of a name.
std::optional<Index> ordinal_of(std::string_view name) {
  constexpr std::size_t longest = 15;
  if (name.ends_with(']')) name.remove_suffix(1);
  if (name.ends_with(',')) name.remove_suffix(1);
  const std::string_view digits = name.substr(name.find_last_not_of("0123456789") + 1);
  return digits.size() > longest ? std::nullopt : parse_integer(digits);
}

void count_word(std::string_view word, Row& row) {
  const bool garbled = is_garbled_number(word);
  const bool only_lead_before = row.words == (row.lead.is_word ? 1 : 0);
  if (row.garbled == 0 && (garbled || only_lead_before)) row.culprit = word;
  ++row.words;
  if (garbled) ++row.garbled;
}

}  // namespace

bool is_name_of_total(std::string_view word) {
  constexpr std::string_view names[] = {"total", "totals", "grand total", "totale", "totaal",
                                        "sum",   "summe",  "somme",       "suma",   "gesamt"};
  if (word.ends_with(':')) word.remove_suffix(1);
  return std::ranges::find(names, lower_case(word)) != std::end(names);
}

std::size_t row_label_length(std::string_view line) {
  std::string_view rest = line;
  const std::string name = lower_case(take_while(rest, is_letter));
  if (!name.empty()) take_while(rest, is_blank);
  const bool bracketed = take_prefix(rest, "[");
  take_while(rest, is_blank);
  if (take_digits(rest).empty()) return 0;
  if (bracketed && !take_prefix(rest, ",]") && !take_prefix(rest, "]")) return 0;
  const bool colon = take_prefix(rest, ":") || take_prefix(rest, " :");
  const bool is_label = colon || (name.empty() ? bracketed : name == "row");
  return is_label && !rest.empty() && is_blank(rest.front()) ? line.size() - rest.size() : 0;
}

Row RowReader::read() {
  Row row{.line = lines_.line(), .offset = values_.size()};
  row.length = lines_.rest().find_last_not_of(' ') + 1;
  row.is_indented = lines_.rest().starts_with(' ');
  lines_.skip_blanks(separator_);
  row.start = trimmed(lines_.rest().substr(0, longest_excerpt + 1));
  if (separator_ == ' ' && lines_.rest().starts_with('|')) lines_.skip(1);
  if (separator_ != ':') row.label = take_label();

  FieldSplitter fields(lines_, separator_);
  while (const auto field = fields.next()) add(*field, row);
  row.is_continued = fields.is_continued();
  row.lacks_line_end = lines_.lacks_line_end();
  return row;
}

std::optional<Index> RowReader::take_label() {
  const std::string_view label = lines_.rest().substr(0, row_label_length(lines_.rest()));
  lines_.skip(label.size());
  return ordinal_of(label.substr(0, label.find_last_not_of(": ") + 1));
}

void RowReader::add(const TableField& field, Row& row) {
  if (field.text.empty()) {
    if (field.quoted) ++row.quoted_gaps;
    values_.push_gap();
    ++row.width;
    return;
  }
  const auto number = number_in(field, row);
  if (!number && !field.quoted && numbers_.decimal_mark() != ',' && add_packed(field.text, row))
    row.was_unpacked = true;
  else
    add_entry(field, number, row);
}

std::optional<Number> RowReader::number_in(const TableField& field, Row& row) {
  return numbers_.read(field.text, field.quoted || separator_ != ' ',
                       row.entries() == 0 ? row.lead.digits : row.tail_digits);
}

/// Fortran packs several numbers into one word.
bool RowReader::add_packed(std::string_view word, Row& row) {
  if (const auto repeat = repeat_in(word); repeat && repeat->times <= repeats_left_) {
    repeats_left_ -= repeat->times;
    const auto number = number_in({repeat->value}, row);
    for (Index time = 0; time < repeat->times; ++time) add_entry({repeat->value}, number, row);
    return true;
  }
  if (separator_ != ' ') return false;
  const std::vector<std::string_view> parts = numbers_run_together(word);
  for (const std::string_view part : parts) add({part}, row);
  return !parts.empty();
}

void RowReader::add_entry(const TableField& field, const std::optional<Number>& number, Row& row) {
  const std::string_view text = field.text;
  const bool leads = row.entries() == 0;
  const bool integer = number && is_integer(text);
  const auto ordinal = [&] { return integer || !number ? ordinal_of(text) : std::nullopt; };
  const auto signed_ordinal = [&] { return text.front() == '-' ? std::nullopt : ordinal(); };
  if (row.entries() == 1) row.tail_counts_from = signed_ordinal();
  if (row.entries() > 1 && row.tail_counts_from &&
      signed_ordinal() != *row.tail_counts_from + row.entries() - 1)
    row.tail_counts_from.reset();

  if (number) {
    ++row.numbers;
    if (integer) ++row.integers;
    if (text.ends_with(".0") || text.ends_with(",0") || text.ends_with("j)")) ++row.dressed;
  } else {
    count_word(text, row);
  }
  if (leads)
    row.lead = {row.width,    std::string(text), !number,        integer,
                field.quoted, signed_ordinal(),  row.lead.digits};
  if (field.quoted) ++row.quoted;
  row.ends_in_total = !number && is_name_of_total(text);
  if (row.filled < row.width) {
    row.gaps.resize(row.filled, false);
    row.gaps.resize(row.width, true);
  }
  row.filled = ++row.width;
  if (number)
    values_.push(*number);
  else
    values_.push_gap();
}

}  // namespace clgemm::matrix_io
