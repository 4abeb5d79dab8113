// Results in which the product, the initial C or the bias has the wrong factor.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

namespace clgemm::diagnosis::causes {
namespace {

/// An element before the activation, and the parts that it is made of.
struct Sample {
  Scalar excess;  ///< Over the right value.
  Scalar whole, product, initial, bias;
};

using Part = Scalar Sample::*;

/// Each is scaled by its bound, so that all count alike.
std::vector<Sample> samples_of(const Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  std::vector<Sample> samples;
  for (const Probe& probe : inquiry.wrong) {
    const auto got = scene.before_activation(probe);
    if (!got || !std::isfinite(probe.truth.error)) continue;
    const Scalar whole = scene.finish(probe.product, probe.at).value;
    const double scale = probe.truth.bound + 0x1p-30 * probe.truth.error;
    samples.push_back({(*got - whole) / scale, whole / scale, probe.product.value() / scale,
                       value_at(scene.initial, probe.at) / scale, scene.bias_at(probe.at) / scale});
  }
  return samples;
}

Scalar inner(const std::vector<Sample>& samples, Part x, Part y) {
  Scalar sum = 0;
  for (const Sample& sample : samples) sum += std::conj(sample.*x) * sample.*y;
  return sum;
}

/// How much of the part the excess is: by least squares, and by the median in case some elements
/// have another fault.
std::vector<Scalar> estimates(const std::vector<Sample>& samples, Part part) {
  std::vector<Scalar> ratios;
  for (const Sample& sample : samples)
    if (is_finite(sample.excess / sample.*part)) ratios.push_back(sample.excess / sample.*part);
  if (ratios.empty()) return {};
  const auto middle = ratios.begin() + std::ssize(ratios) / 2;
  std::ranges::nth_element(ratios, middle, {}, [](Scalar z) { return z.real() + z.imag() / 2; });
  return {inner(samples, part, &Sample::excess) / inner(samples, part, part), *middle};
}

Test test_of(const Scene& scene, const Factors& factors) {
  return [factors, &scene](const Probe& probe) {
    Comparison predicted =
        scene.compare(probe.truth.got, scene.finish(probe.product, probe.at, probe.at, factors));
    // A result that was scaled after it was stored is rounded twice.
    if (is_16_bit(scene.problem.type)) predicted.bound *= 2;
    return predicted;
  };
}

/// A long factor costs more than its digits tell, or any one number would be a multiple of any
/// other.
double cost_of_digits(int digits) { return (digits < 2 ? 1 : 9) + 3.3 * digits; }

void suspect_factor(Inquiry& inquiry, Scalar factor, int digits) {
  if (factor == 0.0 || !is_finite(factor)) return;
  const auto [alpha, beta, bias] = inquiry.scene.factors;
  const bool alpha_lost = std::abs(factor * alpha - 1.0) < 1e-3;
  const Test test = test_of(inquiry.scene, {factor * alpha, factor * beta, factor * bias});
  inquiry.consider(
      {CauseId::scaled, formatted("C is {} times the right result.", in_words(factor)),
       alpha_lost
           ? "That is the result without alpha: check that the kernel gets it and applies it."
           : "Check that alpha is applied once, and that the kernel does not add to C in "
             "more than one launch or work-group.",
       test, cost_of_digits(digits), long_patience});
}

void suspect_factors(Inquiry& inquiry, const Factors& used, int digits) {
  const Factors& given = inquiry.scene.factors;
  if (!is_finite(used.alpha) || !is_finite(used.beta) || !is_finite(used.bias)) return;
  if (used.alpha == 0.0 && used.beta == 0.0 && !inquiry.scene.bias) return;
  std::vector<std::string> changes, advice;
  const auto note = [&](Scalar Factors::*factor, const char* name, const char* what_to_check) {
    if (used.*factor == given.*factor) return;
    changes.push_back(formatted("{} = {} in place of {}", name, in_words(used.*factor),
                                in_words(given.*factor, 7)));
    advice.emplace_back(what_to_check);
  };
  note(&Factors::alpha, "alpha",
       "Check that alpha multiplies the product, once, and nothing else.");
  note(&Factors::beta, "beta",
       "Check that beta multiplies the initial C, once, and that the kernel stores where it should "
       "not add.");
  note(&Factors::bias, "the bias's factor", "Check that the bias is added once, after alpha.");
  if (changes.empty()) return;
  const Test test = test_of(inquiry.scene, used);
  inquiry.consider({CauseId::scaled, formatted("C is the result with {}.", enumerated(changes)),
                    joined(advice, " "), test,
                    cost_of_digits(digits) * static_cast<double>(changes.size()), long_patience});
}

}  // namespace

void suspect_scaling(Inquiry& inquiry) {
  const std::vector<Sample> samples = samples_of(inquiry);
  const Factors& given = inquiry.scene.factors;
  // For alpha and beta together.
  const auto dot = [&](Part x, Part y) { return inner(samples, x, y); };
  const Part p = &Sample::product, c = &Sample::initial, e = &Sample::excess;
  const Scalar determinant = dot(p, p) * dot(c, c) - dot(p, c) * dot(c, p);
  const Scalar more_alpha = (dot(p, e) * dot(c, c) - dot(p, c) * dot(c, e)) / determinant;
  const Scalar more_beta = (dot(p, p) * dot(c, e) - dot(c, p) * dot(p, e)) / determinant;

  // The fewest digits that fit give the factor as its author would write it.
  for (const int digits : {0, 1, 2, 3, 4, 6, 8, 12, 17}) {
    const auto plus = [=](Scalar factor, Scalar more) { return to_digits(factor + more, digits); };
    for (const Scalar more : estimates(samples, &Sample::whole))
      suspect_factor(inquiry, plus(1, more), digits);
    for (const auto& [factor, part] : {std::pair(&Factors::beta, c), std::pair(&Factors::alpha, p),
                                       std::pair(&Factors::bias, &Sample::bias)}) {
      for (const Scalar more : estimates(samples, part)) {
        Factors used = given;
        used.*factor = plus(given.*factor, more);
        suspect_factors(inquiry, used, digits);
      }
    }
    suspect_factors(inquiry, {plus(given.alpha, more_alpha), plus(given.beta, more_beta)}, digits);
  }
}

}  // namespace clgemm::diagnosis::causes
