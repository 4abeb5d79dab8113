// What must hold of every plan, on seeded calls of all types, shapes and layouts.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/call.hpp"
#include "gemm/plan_name.hpp"
#include "gemm/planner.hpp"
#include "gemm/proof.hpp"
#include "gemm/rewrites/cut_to_fit.hpp"
#include "support/catch.hpp"
#include "support/dice.hpp"
#include "support/recorded_devices.hpp"

#include <cmath>

namespace clgemm::engine {
namespace {

Index draw_extent(test::Dice& dice) {
  const Index extent = 1 + dice.below(Index{1} << dice.pick({0, 3, 5, 7, 9, 11, 12, 13, 14, 19}));
  return round_up(extent, dice.pick({1, 2, 8, 8, 64}));
}

/// Mostly dense. An input may also be shared, or run backwards.
Layout draw_layout(test::Dice& dice, Index rows, Index cols, Index batch, bool is_input) {
  const bool by_rows = dice.flip();
  const auto [lines, length] = by_rows ? std::pair(rows, cols) : std::pair(cols, rows);
  const Index step = dice.below(16) == 0 ? 2 : 1;
  const Index pitch = round_up(length * step, dice.pick({1, 1, 8, 64}));
  Layout layout{lines, length, pitch, step, dice.pick({0, 0, 0, 0, 1, 8}), batch, lines * pitch};
  if (is_input && dice.below(4) == 0) layout.batch_stride = 0;
  if (is_input && dice.below(16) == 0) {
    layout.offset += (lines - 1) * pitch;
    layout.row_stride = -pitch;
  }
  return by_rows ? layout : layout.transposed();
}

Problem draw_call(test::Dice& dice, const DeviceFacts& device) {
  Index m = 0, n = 0, k = 0, batch = 0;
  do {
    m = draw_extent(dice), n = draw_extent(dice), k = draw_extent(dice);
    batch = dice.below(3) == 0 ? draw_extent(dice) : 1;
  } while ((m * n + m * k + k * n) * batch > Index{1} << 32);
  const Type type = dice.pick({Type::bf16, Type::bf16, Type::f16, Type::i8, Type::f32, Type::f32,
                               Type::f64, Type::c32, Type::c64});
  const Type output = is_16_bit(type) && dice.flip() ? type : sum_type(type);
  Operands call{.alpha = 1,
                .a = {"A", nullptr, type, draw_layout(dice, m, k, batch, true)},
                .b = {"B", nullptr, type, draw_layout(dice, k, n, batch, true)},
                .c = {"C", nullptr, output, draw_layout(dice, m, n, batch, false)},
                .math = dice.pick({F32Math::strict, F32Math::tf32, F32Math::split})};
  if (dice.below(4) == 0) call.bias = {"bias", nullptr, output, Layout::dense(1, n)};
  Problem problem = validate(call, device).value_or(Call{}).problem;
  problem.c_readable = dice.below(8) != 0;
  if (batch > 1 && !call.bias && dice.flip()) {
    problem.listed = k <= 64 * batch || dice.flip();
    problem.taper = problem.listed ? 0 : dice.pick({-64, 64});
  }
  return problem;
}

/// The elements of C that the steps of the family's kernel take.
Index elements_taken(Plan plan) {
  Index elements = 0;
  for (Step& step : plan.steps) {
    if (step.program == 0 && step.kernel == std::string_view("gemm"))
      elements +=
          std::get<Index>(step["batch"]) * std::get<Index>(step["m"]) * std::get<Index>(step["n"]);
  }
  return elements;
}

/// With one parameter changed, as the tuner would. There is none if that is refused.
std::optional<Plan> draw_neighbour(test::Dice& dice, const Plan& plan, const Problem& problem,
                                   const DeviceFacts& device) try {
  PlanName name = PlanName::parse(plan.name);
  int& value = name.settings.at(dice.below(std::ssize(name.settings))).value;
  value = dice.pick({2 * value, value / 2, value + 1, 0});
  return make_plans(problem, device, name.text()).plans.at(0);
} catch (const Error& error) {
  CHECK(error.status() == Status::plan_refused);
  return std::nullopt;
}

TEST_CASE("each plan of a drawn call can be forced and proved and cut into pieces") {
  const std::array devices{test::h100(), test::h100(), test::a100(), test::rtx_4090()};
  for (int seed = 0; seed < 100 * test::sweep_factor(); ++seed) {
    test::Dice dice(seed);
    const DeviceFacts& device = devices.at(seed % devices.size());
    const Problem problem = draw_call(dice, device);
    for (Plan& plan : make_plans(problem, device).plans) {
      INFO(formatted("seed {}: {} {} x {} x {}, {} of them, by {}", seed, name_of(problem.a.type),
                     problem.m, problem.n, problem.k, problem.batch, plan.name));
      CHECK((std::isfinite(plan.cost) && plan.cost >= 0));
      const Plan forced = make_plans(problem, device, plan.name).plans.at(0);
      CHECK(forced.name == plan.name);
      CHECK((forced.program().source == plan.program().source));
      for (const Program& program : plan.programs)
        CHECK_NOTHROW(plan_proof(program, problem, device));
      if (const std::optional<Plan> neighbour = draw_neighbour(dice, plan, problem, device)) {
        INFO(neighbour->name);
        CHECK_NOTHROW(plan_proof(neighbour->program(), problem, device));
      }

      cut_to_fit(plan, problem, device, plan.scratch_bytes() / 3);
      CHECK(elements_taken(plan) == problem.batch * problem.m * problem.n);
    }
  }
}

}  // namespace
}  // namespace clgemm::engine
