// Takes a table through its steps, once for each way in which it reads.
#include "matrix_io/formats.hpp"
#include "matrix_io/table/table.hpp"

namespace clgemm::matrix_io::table {
namespace {

TableOptions with_flag(TableOptions options, std::string_view flag, std::string_view value) {
  if (flag == "header") options.header = value == "yes";
  if (flag == "index") options.index = value == "yes";
  if (flag == "comments") options.comments = value == "yes";
  if (flag == "separator") options.separator = ',';
  if (flag == "decimal") options.decimal_mark = value == "comma" ? ',' : '.';
  if (flag == "skip-lines") options.skip_lines = parse_integer(value);
  return options;
}

MatrixFile read_once(const InputFile& file, Lines whole, TableOptions options) {
  Lines lines = whole;
  if (std::string_view start = lines.rest.substr(lines.rest.starts_with('"') ? 1 : 0);
      take_prefix(start, "sep=") && !start.empty() && !is_line_end(start[0])) {
    options.separator = options.separator.value_or(start[0]);
    lines.next();
  }
  if (lines.rest.starts_with("ARMA_MAT")) options.skip_lines = options.skip_lines.value_or(2);
  while (lines.number < options.skip_lines)
    if (!lines.next()) file.fail("the file ends within the lines that --skip-lines skips");
  const SavedVariable saved(file, lines);
  if (!saved.type.empty()) {
    options.header = options.index = false;
    options.comments = true;
  }

  Table table{file, lines, options, options.separator.value_or(' ')};
  if (!options.separator) table.find_separator();
  if (const std::optional<Lines> array = table.scan()) return read_array(file, *array, table.notes);
  if (table.lines.empty() && saved.layout && saved.layout->empty())
    return {HostMatrix(Type::f64, *saved.layout)};
  table.find_rows();
  if (table.rows.empty()) {
    // Every name may start as a comment does.
    if (!options.comments && (!table.lines.empty() || table.separator != ' ') &&
        std::ranges::any_of(table.spared, &Line::is_named))
      return read_once(file, whole, with_flag(options, "comments", "no"));
    table.check_spared();
    if (table.lines.empty()) file.fail("the file holds no numbers");
    const Line& line = *std::ranges::max_element(
        table.lines, {}, [](const Line& any) { return any.numbers + any.garbled; });
    if (line.numbers + line.garbled > 0) table.fail(line, "{}", line.fault());
    table.fail(line, "expected rows of numbers, but found only text: {}", line.shown());
  }
  table.check_the_rest();
  table.find_names();
  table.check_spared();
  MatrixFile result = table.read_values();
  result.matrix = saved.arrange(file, std::move(result.matrix));
  return result;
}

/// Tries both answers to each doubt. Only a line to skip can be in doubt more than once.
void add_readings(const InputFile& file, std::string_view text, const TableOptions& options,
                  const std::string& flags, Readings& readings) try {
  readings.all.push_back({read_once(file, {text}, options), flags});
  readings.all.back().file.printed_type = type_named_in(text);
} catch (const Doubt& doubt) {
  if (contains(flags, "skip-lines") && doubt.answers[0].first == "skip-lines")
    file.fail_at(doubt.line, "{}; say with --skip-lines where the table starts", doubt.cause);
  if (flags.empty()) readings.doubt = file.at_line(doubt.line, doubt.cause);
  for (const auto& [flag, value] : doubt.answers)
    add_readings(file, text, with_flag(options, flag, value),
                 formatted("{}{}--{}{} {}", flags, flags.empty() ? "" : " ", flag,
                           options.flag_suffix, value),
                 readings);
}

}  // namespace

Readings read(InputFile& file, const TableOptions& options) try {
  Readings readings;
  add_readings(file, file.take_text(), options, "", readings);
  return readings;
} catch (const std::bad_alloc&) {
  file.fail("the table needs more memory than this process may have");
}

}  // namespace clgemm::matrix_io::table
