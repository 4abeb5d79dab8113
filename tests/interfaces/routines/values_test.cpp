// The values that every routine gives in corner cases.
#include "interfaces/routines/cases.hpp"

namespace clgemm::test {
namespace {

// NaN fills the gaps, and whatever a scalar of 0 says must not be read.
TEST_CASE("every routine is exact on thin, odd and offset shapes, and with scalars of 0") {
  constexpr Order columns = Order::col_major;
  std::vector<Call> calls{
      {.m = 1, .n = 7, .k = 1, .order = columns, .transpose_a = true},
      {.m = 10, .n = 10, .k = 10, .order = columns, .transpose_a = true},
      {.m = 50, .n = 1, .k = 2},
      {.m = 1, .n = 50, .k = 2},
      {.m = 50, .n = 1, .k = 2, .batch = 3},
      {.m = 1, .n = 50, .k = 2, .batch = 3},
      {.m = 4, .n = 5, .k = 1},
      {.m = 3, .n = 2, .k = 4, .padding = 1, .offset = 6, .alpha = 10, .beta = 20},
      {.m = 33, .n = 33, .k = 17, .beta = 0},
      {.m = 32, .n = 32, .k = 16, .offset = 1, .beta = 0},
      {.m = 3, .n = 2, .k = 4, .alpha = 0, .beta = 3}};
  for (Index offset = 0; offset < 4; ++offset)
    calls.push_back(
        {.m = 5, .n = 5, .order = columns, .transpose_b = true, .offset = offset, .beta = 1});
  const Rig rig;
  for (Call& call : calls) {
    call.below = 2, call.above = 1;
    if (is_simulated() && call.k > 10) continue;
    check_each_case(rig, always(call), is_simulated() ? native_alone : all_interfaces);
  }
}

TEST_CASE("no routine takes an imaginary scalar for zero") {
  SKIP_IF_SIMULATED();
  const Scalar i(0, 1);
  const Call call{.type = Type::c32, .m = 5, .n = 5, .k = 5, .below = 1, .alpha = i, .beta = i};
  const Rig rig;
  for_each_case(all_interfaces, always(call), [&](const Interface& way, const Call& spec) {
    // A routine has a scalar if 0 there spares it an operand.
    Call zeros = spec;
    zeros.alpha = zeros.beta = 0;
    Exercise exercise(spec);
    if (Exercise(zeros).bytes() < exercise.bytes()) way.run(rig, exercise);
  });
}

TEST_CASE("CLBlast's routines in half precision sum in f32") {
  const Rig rig;
  const Interface way{Interface::clblast};
  for (const char* routine : {"dot", "sum", "asum", "gemv", "syrk"}) {
    INFO(routine);
    const Index n = routine == std::string_view("syrk") ? 1 : 4096;
    Exercise call({.routine = routine, .type = Type::f16, .n = n, .k = 4096});
    for (exercise::Operand& operand : call.operands)
      if (!operand.written) operand.host.fill(1);
    CHECK(values_of(way.run(rig, call).front()) == std::vector<double>{4096});
  }
}

TEST_CASE("every routine shares an input whose stride is 0, and refuses such an output") {
  const Rig rig;
  Call batch = small;
  batch.batch = 2;
  batch.data = Data::random;
  for_each_case(native_alone, always(batch), [&](const Interface& way, const Call& spec) {
    if (spec.routine.ends_with("list")) return;  // Its offsets take the place of strides.
    Exercise call(spec);
    for (exercise::Operand& operand : call.operands)
      if (!operand.written) operand.host.layout.batch_stride = 0;
    for (const exercise::Operand& output : call.operands) {
      if (!output.written) continue;
      Exercise bad = call;
      bad.operand(output.name).host.layout.batch_stride = 0;
      CHECK(refusal_of(way, rig, bad).status() == Status::overlap);
    }
    way.run(rig, call);
  });
}

}  // namespace
}  // namespace clgemm::test
