// Inputs, sums or results that went through a format narrower than their type.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/rounding.hpp"

namespace clgemm::diagnosis::causes {
namespace {

constexpr double narrowing_cost = 6;

/// A conversion that a kernel may have made.
struct Conversion {
  FloatFormat format;
  Rounding rounding = Rounding::nearest_even;

  Scalar operator()(Scalar z) const { return rounded(z, format, rounding); }
  Feed operator()(Feed feed) const {
    if (format.bits == f64_format.bits) return feed;
    return [*this, feed = std::move(feed)](Piece piece, Index first) {
      feed(piece, first);
      for (Scalar& value : piece)
        value = value.imag() == 0 ? rounded(value.real(), format, rounding) : (*this)(value);
    };
  }
  std::string name() const {
    return formatted("{} to {}", rounding == Rounding::towards_zero ? "truncated" : "rounded",
                     format.name);
  }
};

/// Leaves all as it is.
constexpr Conversion none{f64_format};

/// Printing may have moved it off the format's numbers.
bool is_number_of(const FloatFormat& format, const Scene& scene, Scalar got) {
  const Scalar nearest = rounded(got, format);
  return got == nearest || std::abs(got - nearest) <= scene.compare(got, {.value = nearest}).bound;
}

/// Whether the element's product, before alpha and the rest, may be a number of the format.
bool has_product_in(const FloatFormat& format, const Scene& scene, const Probe& probe) {
  const std::optional<Scalar> got = scene.before_activation(probe);
  if (!got) return true;
  const Scalar product = (*got - scene.finish({}, probe.at).value) / scene.factors.alpha;
  return scene.compare(probe, as_sum(rounded(product, format), 0)).right();
}

/// Whether `got` is what the conversion makes of some value within `reach` of `value`.
bool converts_to(const Scene& scene, const Conversion& convert, Scalar value, double reach,
                 Scalar got) {
  const Scalar nearest = rounded(got, convert.format), corner(reach, reach);
  const Scalar low = convert(value - corner), high = convert(value + corner);
  return is_number_of(convert.format, scene, got) && low.real() <= nearest.real() &&
         nearest.real() <= high.real() && low.imag() <= nearest.imag() &&
         nearest.imag() <= high.imag();
}

Test test_of(const Scene& scene, Conversion of_a, Conversion of_b, Conversion of_c) {
  return [=, &scene](const Probe& probe) {
    const bool converts_c = of_c.format.bits != none.format.bits;
    if (converts_c && !is_number_of(of_c.format, scene, probe.truth.got)) return exactly(false);
    const Comparison sum =
        scene.compare(probe, scene.dot(of_a(scene.feed_of_a(probe.at)),
                                       of_b(scene.feed_of_b(probe.at)), scene.all_terms()));
    return converts_c ? exactly(converts_to(scene, of_c, sum.expected, sum.bound, sum.got)) : sum;
  };
}

void suspect_conversion(Inquiry& inquiry, const Conversion& convert) {
  const Scene& scene = inquiry.scene;
  const auto suspect = [&](std::string_view what, const Test& test) {
    const bool like_tf32 = convert.format.name == f16_format.name && what != "the result";
    inquiry.consider(
        {CauseId::low_precision,
         formatted("The error is what {} {}{} would give.", what, convert.name(),
                   like_tf32 ? " (or to tf32, which has the same 11 bits)" : ""),
         formatted(
             "Look for a conversion to {}, or a library that uses tensor cores by default. If "
             "that is meant, state the type or the math mode when you check.",
             convert.format.name),
         test, narrowing_cost});
  };
  const auto narrows = [&](const Input& input) {
    return convert.format.bits < float_format_of(input.type()).bits;
  };
  const bool narrows_inputs = narrows(scene.problem.a) || narrows(scene.problem.b);
  const bool narrows_result = convert.format.bits < float_format_of(scene.problem.type).bits;
  if (narrows_inputs) suspect("inputs", test_of(scene, convert, convert, none));
  if (narrows_inputs && !inquiry.thrifty()) {
    suspect("A alone", test_of(scene, convert, none, none));
    suspect("B alone", test_of(scene, none, convert, none));
  }
  if (narrows_result) suspect("the result", test_of(scene, none, none, convert));
  if (narrows_inputs && narrows_result)
    suspect("the inputs and the result", test_of(scene, convert, convert, convert));
}

/// One element's terms, added in order in a narrow format.
struct NarrowSum {
  NarrowSum(const Scene& scene, const Position& at, const FloatFormat& format, Conversion of_inputs,
            Conversion of_terms)
      : real{format}, imag{format} {
    const auto add = [&](Piece a, Piece b) {
      for (std::size_t p = 0; p < a.size(); ++p) {
        const Scalar term = of_terms(a[p] * b[p]);
        real.add(term.real());
        if (is_complex(scene.problem.type)) imag.add(term.imag());
      }
    };
    for_each_piece(of_inputs(scene.feed_of_a(at)), of_inputs(scene.feed_of_b(at)),
                   scene.all_terms(), add);
  }

  Scalar value() const { return {real.value, imag.value}; }
  double scatter() const { return real.scatter + imag.scatter; }

  RunningSum real, imag;
};

Hypothesis narrow_sums(std::string evidence, Test test) {
  return {CauseId::low_precision, std::move(evidence),
          "Check the type of the accumulator, and of any partial sums that are stored on the way.",
          std::move(test), narrowing_cost};
}

void suspect_sums_in_order(Inquiry& inquiry, const FloatFormat& format) {
  const Scene& scene = inquiry.scene;
  for (const Conversion& of_inputs : {none, Conversion{format}}) {
    for (const Conversion& of_terms : {none, Conversion{format}}) {
      inquiry.consider(narrow_sums(
          formatted("C is what sums in {} give, term by term.", format.name),
          [=, &scene](const Probe& probe) {
            if (!has_product_in(format, scene, probe)) return exactly(false);
            const Scalar sum = NarrowSum(scene, probe.at, format, of_inputs, of_terms).value();
            return scene.compare(probe, as_sum(sum, 0));
          }));
    }
  }
}

/// Whether the errors vary far less than the right values do, so that C still follows those.
bool follows_right_values(const std::vector<Probe>& probes) {
  double errors = 0, values = 0;
  for (std::size_t i = 1; i < probes.size(); ++i) {
    const Comparison &x = probes[i - 1].truth, &y = probes[i].truth;
    if (!std::isfinite(x.error + y.error)) continue;
    errors += std::norm((x.got - x.expected) - (y.got - y.expected));
    values += std::norm(x.expected - y.expected);
  }
  return 16 * errors <= values;
}

/// The order of the sums is not known, so only the size of the errors is. Noise of any origin can
/// have that size, so there must be a second sign.
void suspect_size_of_errors(Inquiry& inquiry, const FloatFormat& format) {
  const Scene& scene = inquiry.scene;
  const bool wider_c = format.bits < float_format_of(scene.problem.type).bits;
  const auto is_off = [&](const Probe& probe) {
    return probe.truth.got != round_to(scene.problem.type, probe.truth.expected);
  };
  // The sign in a narrow C is that even its right elements are seldom the nearest number.
  if (!wider_c && 10 * std::ranges::count_if(inquiry.right, is_off) < std::ssize(inquiry.right))
    return;
  if (!wider_c && !follows_right_values(inquiry.wrong)) return;

  Hypothesis hypothesis = narrow_sums(
      formatted("The errors have the size that sums in {0} give{1}.", format.name,
                wider_c ? formatted(", and the values are {} numbers", format.name)
                        : ", throughout C. Noise of another origin could have that size too"),
      [=, &scene](const Probe& probe) {
        const Comparison& truth = probe.truth;
        const Conversion convert{format};
        const bool finite = is_finite(truth.got);
        // alpha and beta may have been applied in full precision.
        const bool narrow_product =
            scene.before_activation(probe) && has_product_in(format, scene, probe);
        if (finite && wider_c && !narrow_product && !is_number_of(format, scene, truth.got))
          return exactly(false);
        const NarrowSum sum(scene, probe.at, format, convert, convert);
        const double reach = 2 * std::abs(sum.value() - probe.product.value()) + 8 * sum.scatter();
        const double scaled_reach = truth.bound + std::abs(scene.factors.alpha) * reach;
        if (!std::isfinite(reach)) return exactly(!finite);
        if (!wider_c) return exactly(truth.error <= scaled_reach);
        return exactly(converts_to(scene, convert, truth.expected, scaled_reach, truth.got) ||
                       (truth.error <= scaled_reach && narrow_product));
      });
  hypothesis.may_be_partial = false;
  inquiry.consider(hypothesis);
}

/// The formats that sums may wrongly have been kept in.
std::vector<FloatFormat> narrow_formats(const reference::Problem& problem) {
  if (is_integer(problem.type) || problem.k == 0) return {};
  if (is_double(problem.type)) return {bf16_format, f16_format, f32_format};
  return {bf16_format, f16_format};
}

/// The tensor cores' own sum of fp8, kept over all of k. Its bits depend on details, but it falls
/// short by about as much as this one.
void suspect_tensor_core_sums(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  const Test test = [&scene](const Probe& probe) {
    const Values a = scene.row_of_a(probe.at), b = scene.col_of_b(probe.at);
    double sum = 0, squares = 0;
    for (Index first = 0; first < scene.problem.k; first += reference::short_sum_width) {
      const Index end = std::min(first + reference::short_sum_width, scene.problem.k);
      double largest = std::abs(sum);
      for (Index p = first; p < end; ++p) largest = std::max(largest, std::abs(a[p] * b[p]));
      // On average, since the step is a power of two before the scales.
      const double step = 0.72 * reference::short_sum_step * largest;
      for (Index p = first; p < end && step > 0; ++p) {
        sum += step * std::trunc((a[p] * b[p]).real() / step);
        squares += step * step;
      }
    }
    Exact exact = scene.finish(as_sum(sum, probe.product.size), probe.at);
    exact.piled = std::abs(scene.factors.alpha) *
                  (0.4 * std::abs(sum - probe.product.value()) + 3 * std::sqrt(squares));
    return scene.compare(probe.truth.got, exact);
  };
  Hypothesis hypothesis{CauseId::low_precision,
                        "C falls short as it does if tensor cores keep the sums of fp8, in about "
                        "14 bits, over all of k.",
                        "Add their sums to an f32 accumulator every 128 steps of k. In a library, "
                        "turn off fast accumulation.",
                        test, narrowing_cost};
  hypothesis.may_be_partial = false;
  inquiry.consider(hypothesis);
}

}  // namespace

void suspect_conversions(Inquiry& inquiry) {
  const std::vector<FloatFormat> sums = narrow_formats(inquiry.scene.problem);
  if (sums.empty()) return;
  for (const Rounding rounding :
       {Rounding::nearest_even, Rounding::towards_zero, Rounding::nearest_away})
    for (const FloatFormat& format : {bf16_format, f16_format, tf32_format, f32_format})
      suspect_conversion(inquiry, {format, rounding});
  for (const FloatFormat& format : sums) suspect_sums_in_order(inquiry, format);
  if (inquiry.scene.problem.tolerance.arithmetic.sums_short) suspect_tensor_core_sums(inquiry);
}

void suspect_sums_in_any_order(Inquiry& inquiry) {
  const Type type = inquiry.scene.problem.type;
  for (const FloatFormat& format : narrow_formats(inquiry.scene.problem)) {
    // A narrow C says nothing of sums that are narrower still, or as narrow in another format.
    const bool plausible = !is_16_bit(type) || format.name == float_format_of(type).name;
    if (plausible && !inquiry.solved()) suspect_size_of_errors(inquiry, format);
  }
}

}  // namespace clgemm::diagnosis::causes
