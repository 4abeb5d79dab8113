// The known causes of wrong results. Each puts its hypotheses to an inquiry, the likeliest first.
#pragma once

#include "core/text.hpp"
#include "diagnosis/inquiry.hpp"

namespace clgemm::diagnosis::causes {

void suspect_swapped_operands(Inquiry& inquiry);
void suspect_transposition(Inquiry& inquiry);
void suspect_layout(Inquiry& inquiry);
void suspect_unwritten(Inquiry& inquiry);
void suspect_short_sum(Inquiry& inquiry);
void suspect_repeated_terms(Inquiry& inquiry);
void suspect_epilogue(Inquiry& inquiry);
void suspect_scaling(Inquiry& inquiry);
void suspect_batch_index(Inquiry& inquiry);
void suspect_shift(Inquiry& inquiry);
void suspect_conversions(Inquiry& inquiry);
void suspect_nibble_order(Inquiry& inquiry);
void suspect_zero_point(Inquiry& inquiry);
void suspect_scales(Inquiry& inquiry);
void suspect_integer_sums(Inquiry& inquiry);
void suspect_overflow_of_f16(Inquiry& inquiry);
void suspect_groups(Inquiry& inquiry);

/// These count only if nothing else solves the case.
void suspect_uneven_parts(Inquiry& inquiry);
void suspect_block_factors(Inquiry& inquiry);
void suspect_weighted_terms(Inquiry& inquiry);
void suspect_sums_in_any_order(Inquiry& inquiry);

/// These two go by where the errors lie, and not by their values.
std::optional<Cause> find_period(const ErrorMap& map);
std::optional<Cause> find_tile_edges(const ErrorMap& map);

/// Says that no cause fits, and what is known all the same.
Cause describe_unexplained(const Scene& scene, const ErrorMap& map,
                           const std::vector<Probe>& wrong);

/// With no digits, 0.
inline Scalar to_digits(Scalar z, int digits) {
  const double size = std::abs(z);
  if (size == 0 || digits == 0) return 0;
  const double shift = std::pow(10.0, digits - 1 - std::floor(std::log10(size)));
  return {std::rint(z.real() * shift) / shift, std::rint(z.imag() * shift) / shift};
}

/// "2.5" or "(1, -2)".
inline std::string in_words(Scalar z, int digits = 8) {
  if (z.imag() == 0) return formatted("{:.{}g}", z.real() + 0.0, digits);
  return formatted("({:.{}g}, {:.{}g})", z.real() + 0.0, digits, z.imag(), digits);
}

}  // namespace clgemm::diagnosis::causes
