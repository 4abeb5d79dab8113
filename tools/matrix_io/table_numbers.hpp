// The numbers in a table's fields, as programs and spreadsheets in any locale spell them.
#pragma once

#include "matrix_io/digit_counter.hpp"
#include "matrix_io/value_store.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clgemm::matrix_io {

class NumberReader {
 public:
  /// Without a decimal mark, the first number that has one decides.
  explicit NumberReader(std::optional<char> decimal_mark) : mark_(decimal_mark) {}

  /// Counts the digits only of what is a number. `may_group` allows thousands separators.
  std::optional<Number> read(std::string_view text, bool may_group, DigitCounter& digits);

  std::optional<char> decimal_mark() const { return mark_; }
  bool has_seen_groups() const { return has_seen_groups_; }

 private:
  std::optional<double> read_real(std::string_view text, bool may_group, DigitCounter& digits);
  std::optional<Number> read_complex(std::string_view text, DigitCounter& digits);

  std::optional<char> mark_;
  bool has_seen_groups_ = false;
};

/// What the repeat counts of one file may add up to, so that a small file cannot take long.
inline constexpr Index most_repeats = Index{1} << 22;

/// Fortran's "3*1.0".
struct Repeat {
  Index times;
  std::string_view value;
};
std::optional<Repeat> repeat_in(std::string_view word);

/// Those of "1.50-2.25", from Fortran fields that their numbers fill. Empty for any other word.
std::vector<std::string_view> numbers_run_together(std::string_view word);

/// Whether a word that is no number was meant to be one, and so is no name either.
bool is_garbled_number(std::string_view word);

/// The sentence that says so, with the cause where it can be guessed.
std::string why_not_a_number(std::string_view word);

}  // namespace clgemm::matrix_io
