#include "cli/values.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace clgemm::cli {
namespace {

/// Whether `value` is what pandas and std::format print for an f32: the fewest digits that tell it
/// from its neighbours, which may lie further from it than those digits suggest.
bool names_an_f32(double value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), static_cast<float>(value)).ptr;
  double named = 0;
  std::from_chars(text.begin(), end, named);
  return named == value;
}

Places places_of(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific);
  const char* exponent = std::ranges::find(text, 'e');
  const int significant = std::max(static_cast<int>(exponent - text.data()) - 1, 1);
  const int whole = static_cast<int>(std::strtol(exponent + 1, nullptr, 10)) + 1;
  // A power of ten may be what smaller values were rounded up to.
  const bool is_power = significant == 1 && text[0] == '1';
  return {significant, is_power ? whole - 1 : whole, significant - whole};
}

}  // namespace

double largest_of(const HostView& matrix) {
  double largest = 0;
  all_values(matrix, [&](double value) {
    if (std::abs(value) > largest && std::isfinite(value)) largest = std::abs(value);
    return true;
  });
  return largest;
}

bool all_whole(const HostView& matrix, double limit) {
  return all_values(matrix, [=](double value) {
    return !std::isfinite(value) || (std::abs(value) <= limit && value == std::trunc(value));
  });
}

bool in_range(const HostView& matrix, Type type) {
  if (matrix.type == type || is_double(type)) return true;
  if (!is_integer(type)) return is_finite(round_to(type, largest_of(matrix)));
  return all_values(matrix, [=](double value) { return round_to(type, value) == value; });
}

bool all_of_type(const HostView& matrix, const matrix_io::Digits& digits, Type type) {
  return matrix.type == type || all_values(matrix, [&](double value) {
           const double distance = std::abs(round_to(type, value).real() - value);
           return !std::isfinite(value) ||
                  distance <= (digits.relative + 0x1p-52) * std::abs(value) + digits.absolute ||
                  (round_to(type, value) == round_to(Type::f32, value) && names_an_f32(value));
         });
}

std::optional<Places> places_of(const HostView& matrix) {
  std::optional<Places> most;
  const bool all_short = all_values(matrix, [&](double value) {
    if (value == 0 || !std::isfinite(value)) return true;
    const Places own = places_of(value), others = most.value_or(own);
    most = {std::max(own.significant, others.significant), std::max(own.whole, others.whole),
            std::max(own.decimals, others.decimals)};
    return own.significant <= 9;
  });
  return all_short ? most : std::nullopt;
}

}  // namespace clgemm::cli
