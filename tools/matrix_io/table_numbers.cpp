#include "matrix_io/table_numbers.hpp"

#include "core/text.hpp"
#include "matrix_io/table_fields.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>
#include <cmath>

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// With an ASCII minus, and an apostrophe for each no-break space within it.
std::string in_ascii(std::string_view text) {
  constexpr std::pair<std::string_view, char> spellings[] = {{"\u2212", '-'},  {"\u2013", '-'},
                                                             {"\u00a0", '\''}, {"\u202f", '\''},
                                                             {"\u2019", '\''}, {"\xa0", '\''}};
  std::string plain;
  while (!text.empty()) {
    const auto* found = std::ranges::find_if(
        spellings, [&](const auto& spelling) { return text.starts_with(spelling.first); });
    const bool respelled = found != std::end(spellings);
    const char c = respelled ? found->second : text.front();
    text.remove_prefix(respelled ? found->first.size() : 1);
    if (!respelled || c != '\'' || !(plain.empty() || text.empty())) plain += c;
  }
  return plain;
}

/// Removes the separators from a number that starts as "-12,345,678" does.
bool remove_groups(std::string& number, char separator) {
  std::string_view rest = number;
  if (rest.starts_with('-') || rest.starts_with('+')) rest.remove_prefix(1);
  const std::string_view head = take_digits(rest);
  if (head.empty() || head.size() > 3 || head[0] == '0' || !rest.starts_with(separator))
    return false;
  while (rest.starts_with(separator)) {
    rest.remove_prefix(1);
    if (take_digits(rest).size() != 3) return false;
  }
  if (rest.find_first_not_of("0123456789", 1) != none) return false;
  std::erase(number, separator);
  return true;
}

/// R's missing value, and what older Microsoft compilers print.
std::optional<double> parse_special(std::string_view word) {
  if (word == "NA") return NAN;
  const bool negative = word.starts_with('-');
  if (negative) word.remove_prefix(1);
  if (word.starts_with("1.#INF")) return negative ? -INFINITY : INFINITY;
  if (word.starts_with("1.#IND") || word.starts_with("1.#QNAN")) return NAN;
  return std::nullopt;
}

bool is_date_or_time(std::string_view word) {
  return is_digit(word.front()) && std::ranges::any_of(std::string_view("-/:"), [&](char mark) {
           return std::ranges::count(word, mark) >= 2;
         });
}

bool is_ellipsis(std::string_view word) {
  return word == "..." || word == ".." || word == "\u2026";
}
bool is_overflow(std::string_view word) { return word.find("***") != none; }

}  // namespace

std::optional<Number> NumberReader::read(std::string_view text, bool may_group,
                                         DigitCounter& digits) {
  if (text.empty() || text.size() >= LineScanner::horizon) return std::nullopt;
  if (is_one_of(text.back(), "ij)")) {
    DigitCounter both;
    if (const auto number = read_complex(text, both)) {
      digits.add(both);
      return number;
    }
  }
  if (const auto value = read_real(text, may_group, digits)) return Number{*value};
  return std::nullopt;
}

std::optional<double> NumberReader::read_real(std::string_view text, bool may_group,
                                              DigitCounter& digits) {
  if (mark_ == '.' || text.find('.') == none)
    if (const auto value = parse_real(text)) {
      digits.add(text);
      return value;
    }
  if (const auto value = parse_special(text)) return value;

  std::string plain = in_ascii(text);
  const std::size_t last_mark = plain.find_last_of(".,");
  const char mark = mark_.value_or(last_mark == none ? '.' : plain[last_mark]);
  const char other = mark == '.' ? ',' : '.';
  const bool grouped = !remove_groups(plain, '\'') && may_group && remove_groups(plain, other);
  if (plain.find(other) != none || plain.ends_with(',') || plain.starts_with(','))
    return std::nullopt;
  std::ranges::replace(plain, ',', '.');
  const auto value = parse_real(plain);
  if (!value) return std::nullopt;
  if (last_mark != none) mark_ = mark;
  has_seen_groups_ |= grouped;
  digits.add(plain);
  return value;
}

std::optional<Number> NumberReader::read_complex(std::string_view text, DigitCounter& digits) {
  const auto number = [&](std::string_view real, std::string_view imaginary, bool negated) {
    const auto x = read_real(trimmed(real), false, digits);
    const auto y = x ? read_real(trimmed(imaginary), false, digits) : std::nullopt;
    return y ? std::optional(Number{{*x, negated ? -*y : *y}, true}) : std::nullopt;
  };
  if (text.starts_with('(') && text.ends_with(')')) {
    text = trimmed(text.substr(1, text.size() - 2));
    const std::size_t comma = text.find(text.find(';') == none ? ',' : ';');
    if (comma != none && !is_one_of(text.back(), "ij"))
      return number(text.substr(0, comma), text.substr(comma + 1), false);
  }
  if (!text.ends_with('i') && !text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  const std::size_t sign = imaginary_sign(text);
  if (sign == 0) return number("0", text, false);
  return number(text.substr(0, sign), text.substr(sign + 1), text[sign] == '-');
}

std::optional<Repeat> repeat_in(std::string_view word) {
  constexpr std::size_t longest = 64;
  const Index times = parse_integer(take_digits(word)).value_or(0);
  if (times == 0 || !take_prefix(word, "*") || word.size() > longest) return std::nullopt;
  // "2*3" is more likely a product or a shape.
  if (word.find('.') == none || !parse_real(word)) return std::nullopt;
  return Repeat{times, word};
}

/// Each number has as many decimals as the last, and perhaps an exponent such as E+05.
std::vector<std::string_view> numbers_run_together(std::string_view word) {
  if (word.size() >= LineScanner::horizon) return {};
  std::string_view tail = word.substr(word.rfind('.') + 1);
  const std::size_t decimals = take_digits(tail).size();
  std::vector<std::string_view> numbers;
  while (!word.empty()) {
    const std::size_t point = word.find('.');
    if (point == none || point == 0 || (decimals < 2 && !numbers.empty() && word[0] != '-'))
      return {};
    const std::size_t length = point + 1 + decimals + tail.size();
    numbers.push_back(word.substr(0, length));
    if (length > word.size() || !parse_real(numbers.back())) return {};
    word.remove_prefix(length);
  }
  return numbers.size() > 1 ? numbers : std::vector<std::string_view>{};
}

bool is_garbled_number(std::string_view word) {
  if (starts_with_spreadsheet_error(word) || is_overflow(word) || is_ellipsis(word)) return true;
  if (std::ranges::any_of(word, is_control)) return true;
  if (std::ranges::none_of(word, is_digit) || word.front() == '[' || is_date_or_time(word))
    return false;
  // A name starts with a letter, in any script, but O.5 and l.5 are slips of the finger.
  if (word.size() > 1 && is_one_of(word[0], "OolI") && is_one_of(word[1], ".,")) return true;
  const auto first = static_cast<unsigned char>(in_ascii(word).front());
  const bool is_symbol = first == 0xc2 || first == 0xe2 || first == 0xef;
  return !is_letter(word.front()) && (first < 0x80 || is_symbol);
}

std::string why_not_a_number(std::string_view word) {
  const std::string shown = excerpt(word);
  if (starts_with_spreadsheet_error(word))
    return shown + " is a spreadsheet's error value, not a number";
  if (is_ellipsis(word))
    return shown + " stands for values that were left out in printing; save the whole matrix";
  if (is_overflow(word))
    return shown + " is what Fortran prints for a number too wide for its format";
  if (word.size() >= LineScanner::horizon)
    return formatted("{} is a field of {} bytes or more", shown, LineScanner::horizon);
  if (repeat_in(word))
    return formatted("{} has a repeat count; those of a file may add up to {} at most", shown,
                     most_repeats);
  const bool numeric = is_garbled_number(word);
  if (numeric && word.find_first_of(" \t;|:") != none)
    return shown + " is not a number; if it is several, name what parts them with --separator";
  if (numeric && word.find_first_not_of("0123456789+-.,") == none &&
      word.find_first_of(".,") != none && is_digit(word.back()))
    return shown + " is not a number with this table's decimal mark, which --decimal sets";
  const bool may_be_large = numeric && word.find_first_not_of("0123456789+-.eEdD") == none;
  return shown + (may_be_large ? " is not a number that f64 can hold" : " is not a number");
}

}  // namespace clgemm::matrix_io
