// Seeded random problems and configurations, for sweeps.
#pragma once

#include "support/rig.hpp"

#include <random>

namespace clgemm::test {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  Index below(Index limit) { return static_cast<Index>(engine_() % limit); }
  bool flip() { return below(2) == 0; }
  template <class T>
  T pick(std::initializer_list<T> values) {
    return values.begin()[below(std::ssize(values))];
  }

 private:
  std::mt19937 engine_;
};

/// The pairs of input and output types: each input type, then f16 and bf16 into f32.
inline constexpr int kinds = input_types.size() + 2;

/// What a program depends on. So many `kinds` in a row cover every pair of types.
Spec draw_kind(Dice& dice, int number);

/// The same for the types that `spec` has: the orders, the bias and the activation.
Spec draw_kind(Dice& dice, Spec spec);

/// Everything else. Extents, padding and offsets are multiples of `unit` elements; with a unit of 1
/// the offsets are odd, and lines may have gaps or run backwards. A thin problem has extents of 1,
/// which may give it another program.
Spec draw_problem(Dice& dice, Spec spec, Index unit, bool thin, Index largest);

/// Draws plan names until the library accepts one for `spec`. Each that it refuses must come with a
/// reason.
std::string draw_legal_configuration(Dice& dice, const Rig& rig, const Spec& spec,
                                     const std::function<std::string(Dice&)>& draw);

}  // namespace clgemm::test
