// The references and their judge, without a device.
#include "blas/harness.hpp"

namespace clgemm::test {
namespace {

using exercise::Exercise;

/// What a call that does nothing leaves.
std::vector<HostMatrix> untouched(const Exercise& call) {
  std::vector<HostMatrix> results;
  for (const exercise::Operand& operand : call.operands)
    if (operand.written) results.push_back(operand.host);
  return results;
}

TEST_CASE("no routine passes by doing nothing") {
  Dice dice(1);
  for (const std::string_view routine : exercise::routine_names()) {
    for (const Type type : blas_types) {
      if (!exercise::takes(routine, type)) continue;
      exercise::Spec spec = random_spec(routine, type, dice);
      spec.n += 8;
      spec.batch = 3;
      spec.alpha = spec.beta = 2;
      spec.below = spec.above = 2;
      INFO(describe(spec));
      const Exercise call(spec);
      CHECK_CONTAINS(call.judge(untouched(call)).fault, "but must be");
    }
  }
}

}  // namespace
}  // namespace clgemm::test
