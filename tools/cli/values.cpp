#include "cli/values.hpp"

#include <charconv>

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

}  // namespace clgemm::cli
