// The ways in which a kernel that splits k can put the parts and the epilogue together.
#pragma once

#include "diagnosis/terms.hpp"

#include <span>

namespace clgemm::diagnosis {

/// The terms between two cuts go to the parts in turn.
struct Split {
  explicit Split(Cuts at) : cuts(std::move(at)), parts(std::ssize(cuts) - 1) {}
  Split(Cuts at, Index count) : cuts(std::move(at)), parts(count) {}

  Cuts cuts;
  Index parts;
};

/// With which parts an addend comes, unless after them all.
enum class When { each, first, last, after };

/// What a part's epilogue sees of the parts before it: nothing, their sum, or a multiple of that.
enum class Carry { none, sum, times_beta, times_alpha };

struct Addends {
  Scalar initial, bias;  ///< The first is beta * C.
};

struct Outcome {
  Scalar value;
  double stored;  ///< The 2-norm of the values that may have been stored on the way.
};

struct Recipe {
  Activation of_parts = Activation::none, at_end = Activation::none;
  When initial = When::after, bias = When::after;
  Carry carry = Carry::none;

  /// `parts` are their sums times alpha.
  Outcome follow(const Scene& scene, std::span<const Scalar> parts, const Addends& addends) const;
};

/// None is the first.
std::vector<Activation> activations_for(Type type);

/// The faulty recipes whose results depend on where k is cut, the likeliest first.
std::vector<Recipe> recipes_of(const Scene& scene);

Test test_of(const Scene& scene, const Recipe& recipe, const Split& split);

/// What is wrong with it, in whole sentences.
std::string describe(const Scene& scene, const Recipe& recipe, const Split& split);

}  // namespace clgemm::diagnosis
