#include "interfaces/routines/cases.hpp"

#include <set>

namespace clgemm::test {
namespace {

/// Between them they have each pattern of kernel, and each use of scratch.
const std::set<std::string_view> patterns{"axpy",     "dot",    "nrm2",  "iamax", "gemv",
                                          "symv",     "trmv",   "trsv",  "ger",   "trsm",
                                          "omatcopy", "im2col", "col2im"};

}  // namespace

Call large(std::string_view routine) {
  const Exercise probe({std::string(routine)});
  const bool has_matrix = probe.operands.front().name == "A";
  const bool has_vector = std::ranges::count(probe.operands, "x", &exercise::Operand::name) > 0;
  const Index n = !has_vector ? 150 : has_matrix ? 700 : 200001;
  return {.m = 131, .n = n, .k = 5, .below = 40, .above = 3, .offset = 1, .alpha = 2, .beta = -1};
}

Interfaces with_groups(Interfaces ways) {
  ways.push_back({Interface::native, "groups"});
  return ways;
}

void for_each_case(const Interfaces& ways, const Calls& calls,
                   const std::function<void(const Interface&, const Call&)>& test) {
  for (const std::string_view routine : exercise::routine_names()) {
    Call call = calls(routine);
    call.routine = routine;
    if (call.batch == 1 && routine.ends_with("list")) call.batch = 3;
    if (call.window.width.image == 0) call.window = {{9, 3, 1, 1, 1}, {11, 3, 1, 1, 1}};
    for (const Interface& way : ways) {
      const std::optional<Call> fitted = way.fitted(call);
      if (!fitted || (way.plan == "groups" && !patterns.contains(routine))) continue;
      INFO(way << ": " << describe(*fitted));
      CHECK_NOTHROW(test(way, *fitted));
    }
  }
}

void check_each_case(const Rig& rig, const Calls& calls, const Interfaces& ways) {
  for_each_case(ways, calls, [&](const Interface& way, const Call& spec) {
    Exercise call(spec);
    way.run(rig, call);
  });
}

bool holds(const Rig& rig, const exercise::Operand& operand) {
  Bytes now(operand.host.bytes.size());
  if (!now.empty()) rig.queue.enqueueReadBuffer(operand.buffer, CL_TRUE, 0, now.size(), now.data());
  return now == operand.host.bytes;
}

Error refusal_of(const Interface& way, const Rig& rig, Exercise call) {
  Error error = error_of([&] { way.enqueue(rig, call); });
  for (const exercise::Operand& operand : call.operands) CHECK(holds(rig, operand));
  return error;
}

}  // namespace clgemm::test
