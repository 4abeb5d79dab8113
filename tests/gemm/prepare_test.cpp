// The layouts that prepared weights get on devices that need not be here.
#include "gemm/prepare.hpp"

#include "gemm/call.hpp"
#include "gemm/planner.hpp"
#include "gemm/rewrites/repack.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

namespace clgemm::engine {
namespace {

runtime::View prepared_view(Type type, Index k, Index n, const DeviceFacts& device) {
  return best_view({"B", nullptr, type, Layout::dense(k, n)}, {type, false, F32Math::strict},
                   device);
}

TEST_CASE("AMD's CPUs get panels of what their units take as it is stored, and Intel's get lines") {
  const DeviceFacts xeon = test::recorded_device("xeon_emerald_rapids");
  DeviceFacts zen_3 = test::pocl(8, 2, 512 << 10), zen_5 = test::pocl(16, 2, 1 << 20);
  zen_3.vendor = zen_5.vendor = "AuthenticAMD";
  zen_5.instructions = {"avx512_bf16", "avx512_vnni"};
  for (const auto& [k, n] : {std::pair<Index, Index>(603, 405), {4096, 11008}}) {
    for (const Type type : {Type::f32, Type::bf16, Type::i8, Type::f64}) {
      INFO(k << " x " << n << " of " << name_of(type));
      CHECK(prepared_view(type, k, n, zen_5).in_panels == (type != Type::f64));
      CHECK(prepared_view(type, k, n, zen_3).in_panels == (type == Type::f32));
      CHECK(!prepared_view(type, k, n, xeon).in_panels);
    }
  }
}

TEST_CASE("a GPU repacks no prepared weights, however odd their size") {
  constexpr Index k = 4096 + 8, n = 3001;
  for (const DeviceFacts& device : {test::h200(), test::a100()}) {
    for (const Type type : {Type::f32, Type::bf16, Type::i8}) {
      const Operands call{.alpha = 1,
                          .a = {"A", nullptr, type, Layout::dense(2048, k)},
                          .b = prepared_view(type, k, n, device),
                          .c = {"C", nullptr, sum_type(type), Layout::dense(2048, n)}};
      const Plan plan = make_plans(validate(call, device).value().problem, device).plans.at(0);
      INFO(name_of(type) << ", " << plan.name);
      CHECK(!call.b.in_panels);
      CHECK(!repacks(plan, Operand::b));
    }
  }
}

TEST_CASE("weights that no plan can multiply are prepared all the same") {
  DeviceFacts device = test::pocl(4, 2, 32 << 10);
  device.loop_limit = 1000;
  CHECK(prepared_view(Type::f32, 100000, 64, device).layout.row_stride == 1);
}

}  // namespace
}  // namespace clgemm::engine
