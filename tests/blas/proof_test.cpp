// The routines' kernels are proved before they run, and have fallbacks. A build option spoils their
// complex arithmetic, by taking the real parts for the imaginary ones.
#include "blas/harness.hpp"
#include "support/temporary.hpp"

namespace clgemm::test {
namespace {

exercise::Spec complex_call(const std::string& routine) {
  return {.routine = routine,
          .type = Type::c32,
          .m = 9,
          .n = 9,
          .k = 2,
          .beta = 1,
          .window = {.height = {3, 2}, .width = {4, 2}}};
}

TEST_CASE("a routine's kernel that builds but is wrong never touches the output") {
  SKIP_IF_SIMULATED();
  const std::string routine =
      GENERATE(as<std::string>{}, "axpy", "dot", "rotg", "gemv", "trmv", "trsv", "ger", "omatcopy",
               "trsm", "symm", "im2col", "col2im", "convgemm");
  INFO(routine);
  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS", "-Dodd=even");
  Rig rig;
  rig.handle.set_scratch_limit(0);
  exercise::Exercise call(complex_call(routine));
  call.upload(rig.context);
  const std::vector<HostMatrix> before = call.download(rig.queue);
  const Error error = error_of([&] { call.enqueue(rig.handle, {.plan = "threads"}); });
  CHECK(error.status() == Status::build_failed);
  CHECK_CONTAINS(error.what(), "failed its proof: in a ");
  CHECK((call.download(rig.queue).at(0).bytes == before.at(0).bytes));
}

TEST_CASE("a routine's last kernel is proved before its first one writes") {
  SKIP_UNLESS_BUILDS_MAY_FAIL();
  SKIP_IF_CRAMPED();
  // Only GEMM uses this name. A solve starts with a block on the diagonal.
  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS", "-Dgemm=+ -w");
  const Rig rig;
  exercise::Exercise call({.routine = "trsm", .m = 300, .n = 3});
  call.upload(rig.context);
  const std::vector<HostMatrix> before = call.download(rig.queue);
  CHECK(error_of([&] { call.enqueue(rig.handle, {.plan = "threads"}); }).status() ==
        Status::build_failed);
  CHECK((call.download(rig.queue).at(0).bytes == before.at(0).bytes));
}

TEST_CASE("a routine that the optimiser spoils runs unoptimised") {
  SKIP_IF_SIMULATED();
  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS",
                                  "-Dodd=JOIN(if_,__OPTIMIZE__) -Dif_1=even -Dif___OPTIMIZE__=odd");
  const Rig rig;
  exercise::Exercise call(complex_call("gemv"));
  call.upload(rig.context);
  const Error error = error_of([&] { call.enqueue(rig.handle); });
  const std::vector<std::string> reports = rig.handle.reports();
  if (reports.empty() || contains(reports.back(), "-cl-opt-disable"))
    SKIP_TEST("the compiler's __OPTIMIZE__ does not tell whether it optimises");
  CHECK(error.status() == Status::success);
  CHECK(last_plan() == "unoptimised");
  CHECK_CONTAINS(reports.front(), "failed its proof");
  CHECK_EMPTY(call.judge(call.download(rig.queue)).fault);
}

TEST_CASE("the unoptimised kernels are exact") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  Dice dice(5);
  for (const std::string_view routine : exercise::routine_names()) {
    const Type type = blas_types.at(dice.below(blas_types.size()));
    const bool in_slice = sweep_factor() > 1 || routine == "trsm" || routine == "nrm2";
    if (in_slice && exercise::takes(routine, type) && rig.supports(type))
      check(rig, random_spec(routine, type, dice), {.plan = "unoptimised"});
  }
}

}  // namespace
}  // namespace clgemm::test
