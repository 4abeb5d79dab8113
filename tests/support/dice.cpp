#include "support/dice.hpp"

#include "core/arithmetic.hpp"

namespace clgemm::test {

Spec draw_kind(Dice& dice, int number) {
  const int kind = number % kinds;
  if (kind < std::ssize(input_types)) return draw_kind(dice, Spec{.type = input_types.at(kind)});
  return draw_kind(dice,
                   Spec{.type = kind == kinds - 1 ? Type::bf16 : Type::f16, .out = Type::f32});
}

Spec draw_kind(Dice& dice, Spec spec) {
  const bool integer = is_integer(spec.type);
  for (Storage* storage : {&spec.a, &spec.b, &spec.c})
    storage->order = dice.pick({Order::row_major, Order::col_major});
  if (dice.flip()) spec.bias = integer ? Type::i32 : dice.pick({Type::f32, spec.output()});
  if (!is_complex(spec.type) && dice.flip())
    spec.activation = integer ? relu : dice.pick({relu, gelu, gelu_tanh, silu});
  return spec;
}

Spec draw_problem(Dice& dice, Spec spec, Index unit, bool thin, Index largest) {
  const bool aligned = unit > 1;
  const auto extent = [&](Index limit) {
    if (thin && dice.flip()) return Index{1};
    return round_up(2 + dice.below(dice.flip() ? limit : 20), unit);
  };
  spec.m = extent(largest);
  spec.n = extent(largest);
  spec.k = extent(2 * largest);
  spec.batch = dice.pick({1, 1, 2, 3});
  for (Storage* storage : {&spec.a, &spec.b, &spec.c}) {
    storage->padding = aligned ? unit * dice.below(3) : dice.below(5);
    storage->offset = aligned ? unit * dice.below(3) : 1 + 2 * dice.below(4);
    storage->step = aligned ? 1 : dice.pick({1, 1, 1, 1, 2, -1});
    storage->conjugate = dice.flip();
    storage->shared = storage != &spec.c && dice.below(4) == 0;
  }
  const auto scalar = [&](std::initializer_list<double> reals) {
    return Scalar{dice.pick(reals), is_complex(spec.type) ? dice.pick({0.0, 0.0, 1.0, -2.0}) : 0};
  };
  spec.alpha = scalar({1, 1, -2, is_integer(spec.type) ? 0x1p24 + 1 : 0.0625});
  spec.beta = scalar({0, 0, 1, -3});
  spec.bias_per_row = dice.flip();
  spec.seed = 1 + dice.below(1000000);
  return spec;
}

std::string draw_legal_configuration(Dice& dice, const Rig& rig, const Spec& spec,
                                     const std::function<std::string(Dice&)>& draw) {
  const Product product(rig, spec);
  for (int attempt = 0; attempt < 100000; ++attempt) {
    std::string plan = draw(dice);
    const Error error = error_of([&] {
      explain_gemm(rig.handle, 1, product.a.view(), product.b.view(), 0, product.c.view(),
                   {.plan = plan, .f32_math = spec.math});
    });
    if (error.status() == Status::success) return plan;
    if (error.status() != Status::plan_refused || !contains(error.what(), " is refused: "))
      FAIL(error.what());
  }
  FAIL("no configuration is legal");
  return {};
}

}  // namespace clgemm::test
