// The spellings of a number, and what is wrong with a word that is none.
#include "matrix_io/table/line.hpp"

#include <cmath>

namespace clgemm::matrix_io::table {
namespace {

/// With an ASCII minus, and an apostrophe for each no-break space within it.
std::string in_ascii(std::string_view text) {
  constexpr std::pair<std::string_view, char> spellings[] = {{"\u2212", '-'},  {"\u2013", '-'},
                                                             {"\u00a0", '\''}, {"\u202f", '\''},
                                                             {"\u2019", '\''}, {"\xa0", '\''}};
  std::string plain;
  while (!text.empty()) {
    const auto* found = std::ranges::find_if(
        spellings, [&](const auto& spelling) { return take_prefix(text, spelling.first); });
    if (found == std::end(spellings)) {
      plain += text.front();
      text.remove_prefix(1);
    } else if (found->second == '-' || (!plain.empty() && !text.empty())) {
      plain += found->second;
    }
  }
  return plain;
}

/// Removes the separators from a number that starts as "-12,345,678" does.
void remove_groups(std::string& number, char separator) {
  std::string_view rest = number;
  if (!take_prefix(rest, "-")) take_prefix(rest, "+");
  const std::string_view head = take_digits(rest);
  if (head.empty() || head.size() > 3 || head[0] == '0') return;
  while (take_prefix(rest, {&separator, 1}))
    if (take_digits(rest).size() != 3) return;
  if (rest.find_first_not_of("0123456789", 1) == none) std::erase(number, separator);
}

std::optional<double> real_in(std::string_view word, char mark, DigitCounter* digits) {
  std::string plain;
  auto value = mark == '.' ? parse_real(word) : std::nullopt;
  if (!value) {
    // R's missing value, and what older Microsoft compilers print.
    if (word == "NA" || contains(word, "1.#IND") || contains(word, "1.#QNAN")) return NAN;
    if (contains(word, "1.#INF")) return word[0] == '-' ? -INFINITY : INFINITY;
    const char other = mark == '.' ? ',' : '.';
    plain = in_ascii(word);
    for (const char separator : {'\'', other}) remove_groups(plain, separator);
    if (is_one_of(other, plain) || plain.starts_with(',') || plain.ends_with(',')) return {};
    std::ranges::replace(plain, ',', '.');
    value = parse_real(word = plain);
  }
  if (value && digits != nullptr) digits->add(word, *value);
  return value;
}

/// Where the imaginary part of "1e-3-2j" or "1+-2j" starts; 0 if there is no real part.
std::size_t imaginary_sign(std::string_view text) {
  for (std::size_t place = 1; place < text.size(); ++place)
    if (is_one_of(text[place], "+-") && !is_one_of(text[place - 1], "eEdDpP")) return place;
  return 0;
}

/// What a word says that stands where a value is lacking.
const char* meaning_of(std::string_view word) {
  if (is_spreadsheet_error(word)) return "is a spreadsheet's error value, not a number";
  if (word.starts_with("###")) return "is what a spreadsheet shows in too narrow a column";
  if (contains(word, "***")) return "is what Fortran prints for a number too wide for its format";
  if (is_among(word, {"...", "..", "\u2026", "\u22ee"}))
    return "stands for values that were left out in printing; save the whole matrix";
  if (is_among(word, {".", "\u22c5"})) return "is a zero of a sparse print; print the full matrix";
  if (is_among(lower_case(word), {"-", "--", "?", "n/a", "<na>", "null", "none", "true", "false"}))
    return "is not a number";
  return nullptr;
}

}  // namespace

std::optional<Number> number_in(std::string_view word, char mark, DigitCounter* digits) {
  if (const auto value = real_in(word, mark, digits)) return Number{*value};
  const auto complex = [&](std::string_view real, std::string_view imaginary, bool negated) {
    const auto x = real_in(trimmed(real), mark, digits);
    const auto y = real_in(trimmed(imaginary), mark, digits);
    return x && y ? std::optional(Number{{*x, negated ? -*y : *y}, true}) : std::nullopt;
  };
  const bool enclosed = word.starts_with('(') && word.ends_with(')');
  if (enclosed) word = trimmed(word.substr(1, word.size() - 2));
  if (word.ends_with('i') || word.ends_with('j')) {
    word.remove_suffix(1);
    const std::size_t sign = imaginary_sign(word);
    if (sign == 0) return complex("0", word, false);
    return complex(word.substr(0, sign), word.substr(sign + 1), word[sign] == '-');
  }
  const std::size_t comma = word.find(is_one_of(';', word) ? ';' : ',');
  if (!enclosed || comma == none) return std::nullopt;
  return complex(word.substr(0, comma), word.substr(comma + 1), false);
}

std::optional<Number> number_in(std::string_view word) {
  const auto number = number_in(word, '.');
  return number ? number : number_in(word, ',');
}

bool is_complex_number(std::string_view word) {
  return !word.empty() && !is_digit(word.back()) && number_in(word).value_or(Number{}).is_complex;
}

std::optional<Index> bare_integer_in(std::string_view word) {
  constexpr std::size_t longest = 15;
  return word.size() > longest || word.starts_with('+') ? std::nullopt : parse_integer(word);
}

std::size_t parenthesis_length(std::string_view text) {
  const std::size_t end = text.starts_with('(') ? text.find_first_of("()", 1) : none;
  return end != none && text[end] == ')' ? end + 1 : 0;
}

std::size_t word_length(std::string_view text, std::string_view stops) {
  const auto is_of_word = [&](char c) { return !is_blank(c) && !is_one_of(c, stops); };
  std::string_view rest = text.substr(parenthesis_length(text));
  take_while(rest, is_of_word);
  const std::size_t end = text.size() - rest.size();
  if (end == 0 || is_one_of(text[end - 1], "ij)")) return end;
  take_while(rest, is_blank);
  if (!is_one_of(text[end - 1], "+-") && !take_prefix(rest, "+") && !take_prefix(rest, "-"))
    return end;
  take_while(rest, is_blank);
  const std::string_view next = take_while(rest, is_of_word);
  const bool imaginary = (next.ends_with('i') || next.ends_with('j')) && imaginary_sign(next) == 0;
  return imaginary ? text.size() - rest.size() : end;
}

bool is_spreadsheet_error(std::string_view word) {
  if (!word.starts_with('#')) return false;
  const bool shouts = word.size() > 3 && is_one_of(word.back(), "!?") &&
                      std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return shouts || is_among(word, {"#N/A", "#NV", "#N/D", "#N/B"});
}

bool is_garbled(std::string_view word) {
  if (meaning_of(word) != nullptr || std::ranges::any_of(word, is_control)) return true;
  if (std::ranges::none_of(word, is_digit) || is_one_of(word[0], "[#%")) return false;
  const auto parts_a_date = [&](char mark) { return std::ranges::count(word, mark) >= 2; };
  if (is_digit(word[0]) && std::ranges::any_of(std::string_view("-/:"), parts_a_date)) return false;
  // A name starts with a letter, in any script, but O.5 and l.5 are slips of the finger.
  if (is_one_of(word[0], "OolI") && is_one_of(word[1], ".,")) return true;
  const bool is_ascii = (word[0] & 0x80) == 0;
  return is_ascii ? !is_letter(word[0]) : is_one_of(word[0], "\xc2\xe2\xef");
}

std::string why_not_a_number(std::string_view word) {
  const auto has_only = [&](const char* these) { return word.find_first_not_of(these) == none; };
  const std::string shown = excerpt(word) + ' ';
  if (const char* meaning = meaning_of(word)) return shown + meaning;
  if (is_garbled(word) && word.find_first_of(" \t;|:") != none)
    return shown + "is not a number; if it is several, name what parts them with --separator";
  if (number_in(word) || (has_only("0123456789+-.,") && !has_only("0123456789+-")))
    return shown + "is not a number with this table's decimal mark, which --decimal sets";
  const bool may_be_large = is_garbled(word) && has_only("0123456789+-.eEdD");
  return shown + (may_be_large ? "is not a number that f64 can hold" : "is not a number");
}

}  // namespace clgemm::matrix_io::table
