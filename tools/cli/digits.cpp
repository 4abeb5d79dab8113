#include "cli/digits.hpp"

#include "cli/values.hpp"

namespace clgemm::cli {
namespace {

using matrix_io::Digits;

/// The size of a number is the sum of its parts' magnitudes, as in the reference's bound.
double size(Scalar value) {
  return is_finite(value) ? std::abs(value.real()) + std::abs(value.imag()) : 0;
}

/// Whole numbers are exact, however they were printed, unless they are too long for their digits.
Digits digits_of_input(const File& file) {
  if (!file.is_text()) return {};
  const double limit = file.digits.relative > 0 ? 0.5 / file.digits.relative : 0x1p53;
  if (all_whole(file.matrix.view(), limit)) return {};
  return {file.digits.relative, file.digits.absolute * parts_of(file.matrix.type)};
}

template <class Term>
double largest_row_sum(const HostView& matrix, Term term) {
  const Layout& layout = matrix.layout;
  double largest = 0;
  for (Index line = 0; !layout.empty() && line < layout.batch * layout.rows; ++line) {
    double sum = 0;
    for (Index col = 0; col < layout.cols; ++col)
      sum += term(matrix.at(line / layout.rows, line % layout.rows, col));
    largest = std::max(largest, sum);
  }
  return largest;
}

/// What the digits of the left factor do to the product, before alpha.
reference::Slack slack_of_factor(const HostView& left, const Digits& digits, const HostView& right,
                                 Type type) {
  if (digits.relative == 0 && digits.absolute == 0) return {};
  if (!is_16_bit(type))
    return {.of_size = digits.relative,
            .absolute = digits.absolute * largest_row_sum(right.transposed(), size)};
  // Rounding to 16 bits undoes the printing, but for a value near a tie, where it may take the
  // other side.
  // The number that was rounded may have been an f32.
  const auto doubt = [&](Scalar value) {
    const double error = (digits.relative + 0x1p-24) * size(value) + digits.absolute;
    return size(round_to(type, value + error) - round_to(type, value - error));
  };
  return {.absolute = largest_row_sum(left, doubt) * largest_of(right)};
}

double typical_size(const HostView& matrix) {
  const double unit = largest_of(matrix);
  if (unit == 0) return 0;
  double squares = 0, count = 0;
  all_values(matrix, [&](double value) {
    if (std::isfinite(value)) squares += (value / unit) * (value / unit);
    ++count;
    return true;
  });
  return unit * std::sqrt(squares / count);
}

/// How far printing may have moved a typical value, relative to it.
double coarseness_of(const File& file, const Digits& digits) {
  return digits.relative +
         (digits.absolute > 0 ? digits.absolute / typical_size(file.matrix.view()) : 0);
}

}  // namespace

reference::Slack slack_of_result(const File& result) {
  return {.of_result = result.digits.relative,
          .absolute = result.digits.absolute * parts_of(result.matrix.type)};
}

reference::Slack slack_of_inputs(const File& a, const File& b, const Product& product) {
  const Digits of_a = digits_of_input(a), of_b = digits_of_input(b);
  const HostView left = a.matrix.view(), right = b.matrix.view();
  reference::Slack slack =
      slack_of_factor(left, of_a, right, product.a.type) +
      slack_of_factor(right.transposed(), of_b, left.transposed(), product.a.type);
  slack.of_size += of_a.relative * of_b.relative;
  slack.absolute += of_a.absolute * of_b.absolute * static_cast<double>(product.k());
  slack.absolute *= size(product.alpha);
  return slack;
}

reference::Slack slack_of_addend(const File& addend, Scalar factor) {
  if (factor == 0.0) return {};
  const Digits digits = digits_of_input(addend);
  return {.of_size = digits.relative, .absolute = size(factor) * digits.absolute};
}

Printing::Printing(const File& a, const File& b, const File& result) {
  const HostView c = result.matrix.view();
  const Digits of_a = digits_of_input(a), of_b = digits_of_input(b);
  typical_result = typical_size(c);
  typical_terms = static_cast<double>(a.matrix.layout.cols) * typical_size(a.matrix.view()) *
                  typical_size(b.matrix.view());
  coarseness = std::max(coarseness_of(a, of_a), coarseness_of(b, of_b));
  all_values(c, [&](double value) {
    nonzero_results += value != 0 ? 1 : 0;
    return true;
  });
  nonzero_results /= parts_of(c.type);
}

bool Printing::inputs_are_as_written(const reference::Verdict& exact) const {
  if (exact.right()) return true;
  // Rounded inputs would leave hardly an element right by a bound far below what they cause.
  return coarseness > 1e-4 && exact.worst.bound < coarseness * typical_result / 20 &&
         exact.rows_unchecked == 0 && 2 * exact.wrong <= nonzero_results;
}

}  // namespace clgemm::cli
