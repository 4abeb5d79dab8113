#include "blas/harness.hpp"

#include "core/text.hpp"

namespace clgemm::test {
namespace {

clgemm_window_axis random_axis(Dice& dice) {
  clgemm_window_axis axis{0, 1 + dice.below(4), dice.below(3), dice.below(4), dice.below(3)};
  const Index span = std::max<Index>(axis.dilation, 1) * (axis.kernel - 1) + 1;
  axis.image = std::max<Index>(span - 2 * axis.padding, 1) + dice.below(12);
  return axis;
}

}  // namespace

std::vector<HostMatrix> check(const Rig& rig, exercise::Exercise& call,
                              const BlasOptions& options) {
  INFO(describe(call.spec) << "; plan '" << options.plan << "'");
  if (options.index_base != 0) call.spec.index_base = options.index_base;
  if (options.f32_math != F32Math::by_default) call.spec.math = options.f32_math;
  call.upload(rig.context);
  call.enqueue(rig.handle, options);
  std::vector<HostMatrix> results = call.download(rig.queue);
  CHECK_EMPTY(call.judge(results).fault);
  CHECK_EMPTY(joined(rig.handle.reports(), "\n"));
  return results;
}

std::vector<HostMatrix> check(const Rig& rig, const exercise::Spec& spec,
                              const BlasOptions& options) {
  exercise::Exercise call(spec);
  return check(rig, call, options);
}

exercise::Spec random_spec(std::string_view routine, Type type, Dice& dice, Index largest) {
  const auto size = [&] {
    return 1 + dice.below(dice.below(4) == 0 ? std::min<Index>(largest, 5) : largest);
  };
  const auto increment = [&] { return dice.pick<Index>({1, 1, 1, 2, -1, -3}); };
  const auto scalar = [&](std::initializer_list<double> reals) {
    const double real = dice.pick(reals);
    return Scalar{real, is_complex(type) ? dice.pick({0.0, 0.0, 1.0, -2.0}) : 0};
  };
  exercise::Spec spec{.routine = std::string(routine),
                      .type = type,
                      .m = size(),
                      .n = size(),
                      .k = size(),
                      .below = size() - 1,
                      .above = size() - 1,
                      .batch = dice.pick<Index>({1, 1, 2, 3}),
                      .order = dice.pick({Order::row_major, Order::col_major}),
                      .transpose_a = dice.flip(),
                      .transpose_b = dice.flip(),
                      .conjugate = dice.flip(),
                      .side = dice.pick({Side::left, Side::right}),
                      .triangle = dice.pick({Triangle::lower, Triangle::upper}),
                      .unit_diagonal = dice.flip(),
                      .increment_x = increment(),
                      .increment_y = increment(),
                      .padding = dice.pick<Index>({0, 0, 1, 3}),
                      .offset = dice.pick<Index>({0, 0, 1, 5}),
                      .alpha = scalar({1, 1, 1, -2, -2, 3, -1, 0}),
                      .beta = scalar({0, 0, 1, -3}),
                      .seed = static_cast<unsigned>(1 + dice.below(1000000))};
  if (routine == "im2col" || routine == "col2im" || routine == "convgemm") {
    spec.k = 1 + dice.below(5);
    spec.window = {random_axis(dice), random_axis(dice), dice.below(2)};
  }
  return spec;
}

}  // namespace clgemm::test
