#include "cli/check/printing.hpp"

#include "cli/values.hpp"

#include <array>
#include <charconv>
#include <cstdlib>

namespace clgemm::cli::check {
namespace {

using matrix_io::Digits;
using reference::Slack;

/// The size of a number is the sum of its parts' magnitudes, as in the reference's bound.
double size(Scalar value) {
  return is_finite(value) ? std::abs(value.real()) + std::abs(value.imag()) : 0;
}

bool is_inexact(const Digits& digits) { return digits.relative > 0 || digits.absolute > 0; }

/// Whole numbers are exact, however they were printed, unless they are too long for their digits.
Digits digits_of_input(const File& file) {
  const double limit = file.digits.relative > 0 ? 0.5 / file.digits.relative : 0x1p53;
  return is_inexact(file.digits) && !all_whole(file.view(), limit) ? file.digits : Digits{};
}

/// The most that any value has, when written out in the fewest digits: 120 and 0.05 have 2
/// significant ones, 3 whole places and 2 decimals. 120 alone has -1 decimals.
struct Places {
  int significant, whole, decimals;

  /// Whether the largest values have as many decimals as any, which %g would not give them.
  bool are_fixed() const { return whole + decimals <= significant; }
};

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

/// Nothing unless the file's numbers are so short that the reader took them to be typed.
std::optional<Places> short_places(const File& file) {
  if (!file.is_text() || file.digits.absolute > 0) return std::nullopt;
  std::optional<Places> most;
  const bool all_short = all_values(file.view(), [&](double value) {
    if (value == 0 || !std::isfinite(value)) return true;
    const Places own = places_of(value), others = most.value_or(own);
    most = {std::max(own.significant, others.significant), std::max(own.whole, others.whole),
            std::max(own.decimals, others.decimals)};
    return own.significant <= 9;
  });
  return all_short && most && (!is_inexact(file.digits) || most->are_fixed()) ? most : std::nullopt;
}

/// What rounding to these places does, unless they are those of everyday whole numbers.
Digits rounding_to(const Places& places) {
  if (places.decimals == 0 || (places.decimals < 0 && places.whole <= 6)) return {};
  const auto half_unit = [](int decimals) { return 0.5 * std::pow(10.0, -decimals); };
  return {places.are_fixed() ? 0 : half_unit(places.significant - 1), half_unit(places.decimals)};
}

template <class Term>
double largest_row_sum(const HostView& matrix, Term term) {
  double largest = 0, sum = 0;
  for_each_element(matrix, [&](Index, Index, Index col, Scalar value) {
    sum = (col == 0 ? 0 : sum) + term(value);
    largest = std::max(largest, sum);
  });
  return largest;
}

/// What the digits of the left factor do to the product, before alpha.
Slack slack_of_factor(const HostView& left, const Digits& digits, const HostView& right,
                      Type type) {
  if (!is_inexact(digits) || is_fp8(type)) return {};
  if (!is_16_bit(type))
    return {.of_size = digits.relative,
            .absolute = digits.absolute * largest_row_sum(right.transposed(), size)};
  // Rounding to 16 bits undoes the printing, but for a value near a tie, where it may take the
  // other side. The number that was rounded may have been an f32.
  const auto doubt = [&](Scalar value) {
    const double error = (digits.relative + 0x1p-24) * size(value) + digits.absolute;
    return size(round_to(type, value + error) - round_to(type, value - error));
  };
  return {.absolute = largest_row_sum(left, doubt) * Magnitudes(right).largest};
}

/// A file, and what printing may have done to each of its numbers.
struct Printed {
  Printed(const File& file, const Digits& of_a_part)
      : values(file.view()),
        digits{of_a_part.relative, of_a_part.absolute * parts_of(values.type)} {}

  /// For a typical number, and relative to it.
  double coarseness() const {
    return digits.relative +
           (digits.absolute > 0 ? digits.absolute / Magnitudes(values).typical : 0);
  }

  Slack as_result() const { return {.of_result = digits.relative, .absolute = digits.absolute}; }
  Slack as_addend(Scalar factor) const {
    if (factor == 0.0) return {};
    return {.of_size = digits.relative, .absolute = size(factor) * digits.absolute};
  }

  HostView values;
  Digits digits;
};

Slack slack_of_factors(const Printed& a, const Printed& b, const Product& product) {
  Slack slack =
      slack_of_factor(a.values, a.digits, b.values, product.a.type) +
      slack_of_factor(b.values.transposed(), b.digits, a.values.transposed(), product.b.type);
  slack.of_size += a.digits.relative * b.digits.relative;
  slack.absolute += a.digits.absolute * b.digits.absolute * static_cast<double>(product.k());
  slack.absolute *= size(product.alpha);
  return slack;
}

Printed as_shown(const File& input) { return {input, digits_of_input(input)}; }

/// What takes the codes of A and B to their values, at most.
double largest_scale(const Files& files) {
  const auto of = [](const std::optional<File>& scales) {
    return scales ? Magnitudes(scales->view()).largest : 1;
  };
  return of(files.a_scales) * of(files.b_scales);
}

/// Of the scales, the gate, the residual and the second result.
Slack slack_of_the_rest(const Files& files) {
  Slack slack;
  for (const std::optional<File>* factors : {&files.a_scales, &files.b_scales, &files.gate}) {
    const Digits digits = *factors ? digits_of_input(**factors) : Digits{};
    if (is_inexact(digits))
      slack.of_size += digits.relative + digits.absolute / Magnitudes((*factors)->view()).least;
  }
  if (const Digits digits = files.residual ? digits_of_input(*files.residual) : Digits{};
      is_inexact(digits))
    slack.absolute +=
        digits.absolute + digits.relative * Magnitudes(files.residual->view()).largest;
  const std::optional<File>& second = files.pre_activation;
  return second ? slack + Printed(*second, second->digits).as_result() : slack;
}

/// Of all but A, B and C. `reading` turns the initial C and the bias into a Printed.
template <class Reading>
Slack slack_of_addends(const Files& files, const Product& product, Reading reading) {
  return slack_of_the_rest(files) +
         (files.initial_c ? reading(*files.initial_c).as_addend(product.beta) : Slack{}) +
         (files.bias ? reading(*files.bias).as_addend(1) : Slack{});
}

/// A program prints all its matrices alike, whereas an exact product is longer than its factors.
bool are_alike(const Places& input, const std::optional<Places>& result) {
  return result && (result->decimals <= input.decimals || result->significant <= input.significant);
}

}  // namespace

Printing::Printing(const Files& files, const Product& product)
    : k_(static_cast<double>(product.k())) {
  const File &a = files.a.value(), &b = files.b.value(), &c = files.result.value();
  const Printed result(c, c.digits);
  if (!is_integer(product.c.type)) {
    as_written_ = result.as_result() + slack_of_addends(files, product, as_shown);
    weigh_rounding(files, product);
  } else if (is_inexact(c.digits) &&
             c.digits.relative * Magnitudes(result.values).largest + c.digits.absolute >= 0.5) {
    // Less than half cannot have moved a whole number.
    as_written_ = of_outputs_ = result.as_result();
  }
  if (!any(at_worst())) return;

  const double if_random = std::abs(product.alpha) * largest_scale(files) * std::sqrt(k_) *
                           Magnitudes(a.view()).typical * Magnitudes(b.view()).typical;
  const Magnitudes of_result(c.view());
  typical_result_ = of_result.typical == 0 ? if_random : of_result.typical;
  // Terms that are scaled unevenly, or cancel by design, are no fault of the digits.
  cancellation_ = std::sqrt(k_) * (if_random < typical_result_ ? if_random / typical_result_ : 1);
  nonzero_results_ = of_result.nonzero / parts_of(c.matrix.type);
}

void Printing::weigh_rounding(const Files& files, const Product& product) {
  const File& c = files.result.value();
  const std::optional<Places> of_c = short_places(c);
  const auto as_rounded = [&](const File& file) -> Printed {
    if (const auto own = short_places(file); own && is_inexact(rounding_to(*own))) {
      if (are_alike(*own, of_c)) return {file, rounding_to(*own)};
      if (!is_inexact(file.digits)) typed_.push_back(file.name);
    }
    return &file == &c ? Printed(c, c.digits) : as_shown(file);
  };
  const Printed a = as_rounded(files.a.value()), b = as_rounded(files.b.value());
  const Printed result = as_rounded(c);
  of_inputs_ = slack_of_factors(a, b, product);
  of_inputs_.absolute *= largest_scale(files);
  of_outputs_ = result.as_result() + slack_of_addends(files, product, as_rounded);
  short_result_ = of_c.has_value();
  coarseness_ = std::max({a.coarseness(), b.coarseness(), of_c ? result.coarseness() : 0});
  // A print that names a 16-bit type has rounded numbers of that type: nobody typed them.
  if (is_16_bit(files.a->printed_type.value_or(Type::f32))) {
    as_written_ = at_worst();
    coarseness_ = 0;
  }
}

Slack Printing::at_random() const {
  const double share = std::min(3 / std::sqrt(k_), 1.0);
  return of_outputs_ + Slack{share * of_inputs_.of_size, 0, share * of_inputs_.absolute};
}

bool Printing::may_be_rounded(const diagnosis::Findings& as_written) const {
  const reference::Verdict& verdict = as_written.verdict;
  if (verdict.right() || !has_two_readings()) return false;
  if (verdict.undecided()) return true;
  // Rounding would leave hardly an element right, or explained, by a bound far below its effect.
  const double bound = std::max(verdict.worst.bound / typical_result_, blur(as_written_));
  if (coarseness_ <= 1e-4 || !(bound < coarseness_ / 20)) return true;
  if (2 * verdict.wrong <= nonzero_results_) return false;
  // Yet a short C resembles low precision, and rounded constants resemble a factor.
  using enum diagnosis::CauseId;
  const diagnosis::Cause& first = as_written.causes.at(0);
  return first.share < 1 || first.id == unexplained || first.id == scaled ||
         (first.id == low_precision && short_result_);
}

double Printing::blur(const Slack& slack) const {
  return slack.of_result + slack.of_size * cancellation_ +
         (typical_result_ > 0 ? slack.absolute / typical_result_ : 0);
}

}  // namespace clgemm::cli::check
