#include "diagnosis/recipe.hpp"

#include "core/text.hpp"
#include "diagnosis/lines.hpp"

namespace clgemm::diagnosis {
namespace {

Scalar activated(Activation activation, Scalar x) {
  return activation == Activation::none ? x : reference::activate(activation, x.real());
}

Scalar factor_of(Carry carry, const Scene& scene) {
  return carry == Carry::times_beta    ? scene.factors.beta
         : carry == Carry::times_alpha ? scene.factors.alpha
                                       : 1;
}

std::string name_or_none(Activation activation) {
  return std::string(activation == Activation::none ? "no activation" : name_of(activation));
}

/// The addends that the product has, and that come at this time.
std::vector<std::string> addends_at(const Scene& scene, const Recipe& recipe, When when) {
  std::vector<std::string> names;
  if (scene.factors.beta != 0.0 && recipe.initial == when) names.emplace_back("beta * C");
  if (scene.bias && recipe.bias == when) names.emplace_back("the bias");
  return names;
}

/// "2 parts of k: terms 0 to 31 and terms 32 to 63".
std::string name_parts(const Split& split) {
  const Cuts& cuts = split.cuts;
  if (split.parts + 1 < std::ssize(cuts))
    return formatted("{} parts of k, which take the terms in turns of {}", split.parts, cuts[1]);
  std::vector<std::string> parts;
  for (Index i = 0; i < std::min<Index>(split.parts, 9); ++i)
    parts.push_back(name_lines(cuts[i], cuts[i + 1], term_noun));
  return formatted("{} parts of k: {}", split.parts, enumerated(parts, split.parts > 8 ? 2 : 8));
}

}  // namespace

Outcome Recipe::follow(const Scene& scene, std::span<const Scalar> parts,
                       const Addends& addends) const {
  const Scalar factor = factor_of(carry, scene);
  const std::size_t count = parts.size();
  const auto added_to = [&](std::size_t i) {
    const auto comes = [&](When when) {
      return when == When::each    ? i < count
             : when == When::first ? i == 0
             : when == When::last  ? i + 1 == count
                                   : i == count;
    };
    return (comes(initial) ? addends.initial : 0) + (comes(bias) ? addends.bias : 0);
  };
  Scalar total = 0;
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Scalar part = parts[i] + added_to(i) + (carry == Carry::none ? 0 : factor * total);
    total = activated(of_parts, part) + (carry == Carry::none ? total : 0);
    squares = std::norm(factor) * squares + std::norm(part) + std::norm(total);
  }
  return {activated(at_end, total + added_to(count)), std::sqrt(squares)};
}

std::vector<Activation> activations_for(Type type) {
  if (is_complex(type)) return {Activation::none};
  if (is_integer(type)) return {Activation::none, Activation::relu};
  return {Activation::none, Activation::relu, Activation::gelu, Activation::gelu_tanh,
          Activation::silu};
}

std::vector<Recipe> recipes_of(const Scene& scene) {
  const Activation asked = scene.activation(), none = Activation::none;
  const auto [alpha, beta, unused] = scene.factors;
  using Times = std::vector<When>;
  const Times of_bias =
      scene.bias ? Times{When::each, When::first, When::last, When::after} : Times{When::first};
  const Times of_initial =
      beta != 0.0 ? Times{When::each, When::first, When::after} : Times{When::first};

  std::vector<Recipe> recipes;
  for (const When bias : of_bias) {
    for (const When initial : asked == none ? Times() : of_initial) {
      for (const Carry carry : {Carry::none, Carry::sum}) {
        recipes.push_back({asked, none, initial, bias, carry});
        if (bias == When::after || initial == When::after ||
            (carry == Carry::none && asked != Activation::relu))
          recipes.push_back({asked, asked, initial, bias, carry});
      }
    }
    // The whole call is made once for each part. With a beta of 0, that is a short sum.
    if (beta == 0.0 || beta == 1.0) continue;
    if (bias != When::last) recipes.push_back({none, asked, When::first, bias, Carry::times_beta});
    if (asked != none) recipes.push_back({asked, none, When::first, bias, Carry::times_beta});
  }
  if (alpha != 1.0) recipes.push_back({.at_end = asked, .carry = Carry::times_alpha});
  // The check may not have been told of the activation.
  if (asked == none && !is_complex(scene.problem.type))
    recipes.push_back({Activation::relu, none, When::first, When::first});
  return recipes;
}

Test test_of(const Scene& scene, const Recipe& recipe, const Split& split) {
  std::vector<Stretches> terms(split.parts);
  for (Index j = 0; j + 1 < std::ssize(split.cuts); ++j)
    terms[j % split.parts].push_back(Stretch::of_terms(split.cuts[j], split.cuts[j + 1]));
  return [=, &scene](const Probe& probe) {
    if (scene.is_kept(probe.at)) return probe.truth;
    Values parts;
    for (const Stretches& part : terms) {
      const Sum sum = terms.size() == 1 ? probe.product : scene.product(probe.at, part);
      parts.push_back(scene.factors.alpha * sum.value());
    }
    const Outcome outcome =
        recipe.follow(scene, parts, {scene.scaled_initial(probe.at), scene.bias_at(probe.at)});
    const double gate = scene.gate_at(probe.at), stored = std::abs(gate) * outcome.stored;
    const Scalar value = outcome.value * gate + scene.residual_at(probe.at);
    const Scalar got = probe.truth.got;
    const reference::Tolerance& tolerance = scene.problem.tolerance;
    if (is_integer(scene.problem.type))
      return Comparison{
          .got = got, .expected = value, .error = std::abs(round_to(Type::i32, value) - got)};

    // The errors of the sums grow with each factor on the way, and each part may have been stored.
    const double gain = std::pow(std::max(std::abs(factor_of(recipe.carry, scene)), 1.0),
                                 static_cast<double>(parts.size() - 1));
    const double of_sums =
        probe.truth.bound - tolerance.output_unit * std::abs(probe.truth.expected);
    const double bound = 2 * gain * of_sums + (48 * tolerance.unit + tolerance.growth) * stored +
                         tolerance.output_unit * (std::abs(value) + stored);
    if (!std::isfinite(bound) || !is_finite(got)) return exactly(false);
    return Comparison{
        .got = got, .expected = value, .error = std::abs(value - got), .bound = bound};
  };
}

std::string describe(const Scene& scene, const Recipe& recipe, const Split& split) {
  const std::vector<std::string> each = addends_at(scene, recipe, When::each);
  const bool activates_parts = recipe.of_parts != Activation::none;
  if (split.parts == 1 && !activates_parts) {
    return formatted("C is the result with {} in place of {}.", name_or_none(recipe.at_end),
                     name_or_none(scene.activation()));
  }
  if (split.parts == 1) {
    return formatted("C is what results if {} is applied {}before {} is added.",
                     name_of(recipe.of_parts), recipe.at_end == Activation::none ? "" : "also ",
                     joined(addends_at(scene, recipe, When::after), " + "));
  }
  if (!activates_parts && recipe.carry == Carry::none) {
    return formatted(
        "The epilogue ran on partial sums: C has {} {} times, once for each of {} parts of k.",
        enumerated(each), split.parts, split.parts);
  }
  std::vector<std::string> steps = each;
  if (recipe.carry == Carry::times_alpha) steps.insert(steps.begin(), "alpha");
  if (recipe.carry == Carry::times_beta) steps.insert(steps.begin(), "beta");
  if (activates_parts) steps.emplace_back(name_of(recipe.of_parts));
  return formatted(
      "The epilogue ran on partial sums. It applied {} to {} each of {}.", enumerated(steps),
      recipe.carry == Carry::none ? "the sum of" : "the running sum after", name_parts(split));
}

}  // namespace clgemm::diagnosis
