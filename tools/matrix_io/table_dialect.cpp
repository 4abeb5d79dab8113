#include "matrix_io/table_dialect.hpp"

#include "core/text.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t sample_bytes = 1 << 20;
constexpr int sample_rows = 200;

struct Finding {
  Index line = 0;
  std::string text;
};

/// How the sample reads in one dialect.
struct Trial {
  char separator;
  char mark;
  Index score = 0;
  Index widest = 0;
  bool only_integers = true;
  /// Some row has quotes, a label, or a fraction beside another field.
  bool beats_pairs = false;
  /// The first row with a point or comma as a thousands separator.
  std::optional<Finding> grouped;
  /// The first row that looks like one number with a decimal comma, more than like two numbers.
  std::optional<Finding> split;
};

Index score_of(const Row& row) {
  if (!row.is_numeric()) return 0;
  if (!row.lead.is_word) return 2;
  return row.garbled == 0 && row.lead.text.find_first_of(";\t|") == std::string::npos ? 1 : 0;
}

/// Nobody writes the whole numbers -0 or 05.
bool has_telling_zero(std::string_view row) {
  if (row.starts_with("-0,")) return true;
  const std::size_t zero = row.find(",0");
  return zero != std::string_view::npos && zero + 2 < row.size() && is_digit(row[zero + 2]);
}

Trial try_dialect(std::string_view sample, char separator, char mark) {
  InputFile file("", sample);
  LineScanner lines(file);
  ValueStore values(file);
  RowReader reader(lines, {separator, mark}, values);
  Trial trial{separator, mark};
  bool below_one_name = false;
  for (int rows = 0; rows < sample_rows && lines.next_line(); values.resize(0)) {
    if (is_comment(trimmed(lines.rest()))) continue;
    const Row row = reader.read();
    if (row.entries() > 0) ++rows;
    if (score_of(row) > 0) {
      trial.score += score_of(row);
      trial.widest = std::max(trial.widest, row.width);
      trial.only_integers &= row.integers == row.numbers;
      trial.beats_pairs |=
          row.quoted > 0 || row.label || (row.entries() > 1 && row.integers < row.numbers);
      if (!trial.grouped && reader.numbers().has_seen_groups())
        trial.grouped = {row.line, row.start};
      if (!trial.split && row.quoted == 0 && row.integers == 2 &&
          (below_one_name || has_telling_zero(row.start)))
        trial.split = {row.line, row.start};
    }
    below_one_name = row.width == 1 && row.words == 1 && row.quoted == 1;
  }
  return trial;
}

std::optional<char> take_separator_line(InputFile& file) {
  std::string_view start = file.peek(8);
  take_prefix(start, "\"");
  if (!take_prefix(start, "sep=") || start.empty() || is_line_end(start[0])) return std::nullopt;
  const char separator = start[0];
  file.next_line();
  return separator;
}

/// The likeliest first. A decimal comma between commas needs quotes, which is rare.
std::string separators_to_try(std::string_view sample, const TableOptions& options) {
  if (options.separator) return {*options.separator};
  std::string separators = options.decimal_mark == ',' ? ";\t| ," : ";\t,| ";
  std::erase_if(separators, [&](char c) { return c != ' ' && sample.find(c) == sample.npos; });
  return separators;
}

/// A separator must part something, and "1,2" is two numbers even below a title such as "Run 3".
Index merit_of(const Trial& trial, const TableOptions& options) {
  if (options.separator) return trial.score;
  if (trial.separator != ' ') return trial.widest > 1 ? trial.score : 0;
  const bool may_be_pairs = trial.mark == ',' && !options.decimal_mark && !trial.beats_pairs;
  return may_be_pairs ? 0 : trial.score;
}

[[noreturn]] void fail_in_doubt(const InputFile& file, const Finding& row, std::string_view doubt) {
  file.fail_at(file.line() + row.line, formatted("{} {}", excerpt(row.text), doubt));
}

/// For a table that reads as well with either mark, such as "1,234;5,678".
char settle_mark(const InputFile& file, const Trial& point, const Trial& comma,
                 std::vector<std::string>& notes) {
  const bool semicolons = point.separator == ';';
  if (point.grouped && semicolons && !comma.grouped) return ',';
  if (point.grouped)
    fail_in_doubt(file, *point.grouped,
                  "has commas that may mark decimals or thousands; say which with --decimal comma "
                  "or --decimal point");
  if (comma.grouped && semicolons)
    notes.emplace_back(
        "took points for decimal marks; if they mark thousands, use --decimal comma");
  return '.';
}

}  // namespace

Dialect find_dialect(InputFile& file, TableOptions options, std::vector<std::string>& notes) {
  if (const auto named = take_separator_line(file)) {
    notes.push_back(formatted("skipped line {}, which names the separator", file.line()));
    if (!options.separator) options.separator = named;
  }
  const std::string_view sample = file.peek(sample_bytes);
  const std::string separators = separators_to_try(sample, options);
  const std::string marks = options.decimal_mark ? std::string{*options.decimal_mark} : ".,";

  std::vector<Trial> trials;
  trials.reserve(separators.size() * marks.size());
  for (const char separator : separators)
    for (const char mark : marks) trials.push_back(try_dialect(sample, separator, mark));
  // The first of equals wins, so a trial with a point is followed by its rival with a comma.
  const auto best = std::ranges::max_element(
      trials, {}, [&](const Trial& trial) { return merit_of(trial, options); });
  if (options.decimal_mark) return {best->separator, options.decimal_mark};

  if (best->separator == ',' && !options.separator && best->widest == 2 && best->only_integers &&
      best->split && trials.back().score >= best->score)
    fail_in_doubt(file, *best->split,
                  "may be two numbers, or one with a decimal comma; say which with --separator "
                  "comma or --decimal comma");
  const bool tied = best->mark == '.' && best[1].score == best->score;
  if (!tied) return {best->separator, best->mark};
  if (!best->grouped && !best[1].grouped) return {best->separator, std::nullopt};
  return {best->separator, settle_mark(file, best[0], best[1], notes)};
}

}  // namespace clgemm::matrix_io
