// What programs print around numbers, as patterns. Each looks at a bounded piece of a line.
#include "matrix_io/table/line.hpp"

#include <cmath>
#include <regex>

namespace clgemm::matrix_io::table {
namespace {

using Match = std::match_results<std::string_view::const_iterator>;

std::regex pattern(const std::string& text) { return std::regex(text, std::regex::icase); }

Match at_start(std::string_view text, const std::regex& phrase) {
  text = without_leading_blanks(text).substr(0, 256);
  Match match;
  std::regex_search(text.begin(), text.end(), match, phrase,
                    std::regex_constants::match_continuous);
  return match;
}

}  // namespace

std::optional<Index> take_label(std::string_view& text) {
  static const auto label = pattern(
      R"((?:[a-z]*\s*(\d+) ?:|[a-z]*\s*\[\s*(\d+),?\] ?:|\[\s*(\d+),?\]|row\s*(\d+))(?=\s))");
  if (text.substr(0, 64).find_first_of(":]rR") == none) return std::nullopt;
  const Match match = at_start(text, label);
  if (match.empty()) return std::nullopt;
  text = {match[0].second, text.end()};
  return bare_integer_in(match.format("$1$2$3$4"));
}

bool is_sparse(std::string_view text) {
  static const auto sparse = pattern(
      // PyTorch; "row,col,value"
      R"(.*indices=|\W*(i|row)\W+(j|col|column)\W+(?!k\b)[a-z]+\W*$)"
      // "(0, 1) 2.5" and "C[0][1] = 2.5", but not the two complex numbers "(0,1) (2,5)"
      R"(|[a-z]*[(\[]\s*\d+(,|\]\[)\s*\d+[)\]]\s*(->|=|:)?\s*([-+.\d]|inf|nan|\([^,]*\)))"
      R"(|\(\d+, \d+\)\s*\([^ ]*\)\s*$)"
      // "row 0: (0, 1.5) (1, 2.5)"
      R"(|row \d+:\s*\(\d+, |(\(\d+, [^)]*\.[^)]*\)\s*){2})");
  return !at_start(text, sparse).empty();
}

bool opens_array(std::string_view text) {
  static const auto opening =
      pattern(R"(([^\[{]*[=:(])?\s*[\[{][\[{\s]*($|[-+(]*(\.?\d|inf|nan)))");
  return !at_start(text, opening).empty() && !take_label(text);
}

std::optional<Index> first_column_in(std::string_view text) {
  static const auto heading = pattern(R"(Columns? (\d+)( (through|and) \d+)?:?\s*$)");
  if (!without_leading_blanks(text).starts_with("Column")) return std::nullopt;
  return parse_integer(at_start(text, heading).str(1));
}

std::optional<double> scale_factor_in(std::string_view text) {
  static const auto heading = pattern(R"((?:(\S+) +\*|Common scale factor is +(\S+))\s*$)");
  const Match match = at_start(text, heading);
  const auto factor = match.empty() ? std::nullopt : parse_real(match.format("$1$2"));
  return factor > 0 && std::isfinite(*factor) ? factor : std::nullopt;
}

bool ends_in_shape(std::string_view text, Index rows, Index cols) {
  static const auto shape = pattern(R"((?:.*\D)?(\d+)\D+(\d+)\D*$)");
  const Match match = at_start(text, shape);
  return parse_integer(match.str(1)) == rows && parse_integer(match.str(2)) == cols;
}

std::optional<Type> type_named_in(std::string_view text) {
  // NumPy, PyTorch and their kin; pandas; Julia.
  static const auto named = pattern(R"((?:dtype[=:] ?|matrix\{|vector\{)(?:\w+[.(])*(\w+))");
  constexpr std::pair<std::string_view, Type> names[] = {
      {"bfloat16", Type::bf16}, {"float16", Type::f16},   {"float32", Type::f32},
      {"float64", Type::f64},   {"complex64", Type::c32}, {"complex128", Type::c64},
      {"int8", Type::i8},       {"int32", Type::i32}};
  const std::size_t margin = std::min<std::size_t>(512, text.size());
  const std::string ends =
      lower_case(text.substr(text.size() - margin)) + ' ' + lower_case(text.substr(0, margin));
  std::smatch match;
  std::regex_search(ends, match, named);
  for (const auto& [spelling, type] : names)
    if (match.str(1) == spelling) return type;
  return std::nullopt;
}

}  // namespace clgemm::matrix_io::table
