// Plans on their way through the executor.
#include "runtime/executor.hpp"

#include "gemm/bind.hpp"
#include "gemm/feedback/stand_in.hpp"
#include "gemm/proof.hpp"
#include "gemm/rewrites/cut_to_fit.hpp"
#include "platform/process.hpp"
#include "problems.hpp"
#include "runtime/trial.hpp"
#include "support/catch.hpp"

#include <numeric>

namespace clgemm::engine {
namespace {

using runtime::StepList;

struct Launcher {
  static cl::CommandQueue make_queue() {
    const cl::Device device = runtime::find_device(platform::environment("CLGEMM_DEVICE"));
    return {cl::Context(device), device};
  }

  Plan plain(const Problem& problem) const {
    return make_plans(problem, runtime.facts, "plain").plans.at(0);
  }

  static void list_plan(StepList& list, const Plan& plan, const Problem& problem,
                        const Operands& operands) {
    const auto proof = [&](runtime::Trial& trial) { prove(trial, plan.program(), problem); };
    const runtime::Kernel& kernel =
        list.kernel(plan.program(), "gemm", plan.product()->grid, proof);
    add_steps(plan, std::vector(plan.steps.size(), &kernel), operands, 0, list);
  }

  runtime::Runtime runtime{make_queue()()};
  runtime::Executor executor{runtime};
};

// The planner cuts only the plans of tensor cores, so this one is cut by the test.
TEST_CASE_METHOD(Launcher, "each piece gets its own part of A, B, C and the bias") {
  Problem problem = test::product(8, 8, 1, Type::f32, 2), part = test::product(4, 4, 1);
  problem.epilogue.bias = part.epilogue.bias = Type::f32;
  Plan plan = plain(problem);
  plan.steps.clear();
  for (const Index entry : {0, 1})
    for (const Index row : {0, 4})
      for (const Index col : {0, 4}) add_piece(plan, plain(part), entry, row, col);
  CHECK(plan.programs.size() == 1);

  std::vector<float> counted(128), result(128), expected(128);
  std::iota(counted.begin(), counted.end(), 0.0F);
  const cl::Buffer input(runtime.queue, counted.begin(), counted.end(), true);
  const cl::Buffer output(runtime.queue, result.begin(), result.end(), false);
  const auto view = [](const cl::Buffer& buffer, Index rows, Index cols) {
    return runtime::View{"", buffer(), Type::f32, {rows, cols, cols, 1, 0, 2, rows * cols}};
  };
  executor.run({}, "C", [&](StepList& list) {
    list_plan(list, plan, problem,
              {1, view(input, 8, 1), view(input, 1, 8), 0, view(output, 8, 8), view(input, 8, 8)});
  });
  cl::copy(runtime.queue, output, result.begin(), result.end());

  for (std::size_t at = 0; at < expected.size(); ++at)
    expected[at] = counted[at / 8] * counted[at / 64 * 8 + at % 8] + counted[at];
  CHECK(result == expected);
}

TEST_CASE_METHOD(Launcher,
                 "a launch that fails after another could write C lets no other plan follow") {
  const Problem problem = test::cube(4);
  const cl::Buffer in(runtime.context, CL_MEM_READ_WRITE, 64),
      out(runtime.context, CL_MEM_READ_WRITE, 64);
  const runtime::View input{"", in(), Type::f32, Layout::dense(4, 4)};
  const Operands operands{1, input, input, 0, {"", out(), Type::f32, Layout::dense(4, 4)}};

  Plan plan = plain(problem);
  plan.steps.push_back(plan.steps.front());
  plan.steps.back().grid.group_size[0] = runtime.facts.max_group_size + 1;
  const auto run = [&] {
    executor.run({}, "C", [&](StepList& list) { list_plan(list, plan, problem, operands); });
  };
  CHECK_THROWS_AS(run(), runtime::Aborted);
  plan.steps.front().writes_c = false;
  CHECK_THROWS_AS(run(), cl::Error);
  runtime.queue.finish();
}

TEST_CASE_METHOD(Launcher, "a stand-in is a valid call of its problem's forms") {
  Problem problem =
      test::product(8, 16, 32, GENERATE(Type::f32, Type::f16, Type::i8, Type::c32), 2);
  const int bits = GENERATE(range(0, 8));
  const bool along_k = (bits & 1) != 0, aligned = (bits & 2) != 0, shared = (bits & 4) != 0;
  problem.a.form = {.along_k = along_k, .aligned = aligned, .shared = shared};
  problem.b.form = {.along_k = shared, .aligned = !aligned, .shared = along_k};
  problem.c.form = {.along_k = true, .aligned = aligned};
  problem.epilogue.bias = problem.sums();
  executor.run({}, "C", [&](StepList& list) {
    const StandIn stand_in(problem, runtime, list);
    Operands operands = stand_in.operands();
    operands.bias.value().layout.rows = 1;  // as a caller would give it
    Problem seen = validate(operands, runtime, Buffers::required).value().problem;
    // Lines may happen to start on 16 bytes.
    seen.a.form.pitched = seen.b.form.pitched = seen.c.form.pitched = false;
    for (Side Problem::*side : {&Problem::a, &Problem::b, &Problem::c})
      (seen.*side).line_alignment = (problem.*side).line_alignment;
    CHECK(seen == problem);
  });
}

TEST_CASE_METHOD(Launcher, "a stand-in has blocks, scales, groups and the matrices beside C") {
  const Type weights = GENERATE(Type::q6_k, Type::e4m3);
  Problem problem = test::layer(8, Type::f16, weights, weights == Type::q6_k ? 3 : 0);
  problem.n = 16, problem.k = 256;
  if (weights == Type::e4m3) problem.b.scaling = {4, 64};
  problem.epilogue = {.gate = true, .residual = true, .pre_activation = true};
  executor.run({}, "C", [&](StepList& list) {
    StandIn stand_in(problem, runtime, list);
    CHECK(stand_in.seconds(make_plans(problem, runtime.facts, "plain").plans.at(0), 1) > 0);
    Operands operands = stand_in.operands();
    // As a caller would give them.
    for (runtime::View* view : {&operands.a, &operands.c, &*operands.gate, &*operands.residual,
                                &*operands.pre_activation})
      view->layout.batch = 1;
    Problem seen = validate(operands, runtime, Buffers::required).value().problem;
    for (Side Problem::*side : {&Problem::a, &Problem::b, &Problem::c})
      (seen.*side).line_alignment = (problem.*side).line_alignment;
    CHECK(seen == problem);
  });
}

TEST_CASE_METHOD(Launcher, "no kernel is let out that its proof has not run") {
  const Plan plan = plain(test::cube(4));
  const auto without_launch = [](runtime::Trial& trial) {
    const runtime::Values values = trial.small_values(Type::f32);
    trial.expect(trial.matrix(Type::f32, 2, 2, 1, {}, values), values);
  };
  const auto list_steps = [&](StepList& list) {
    list.kernel(plan.program(), "gemm", {}, without_launch);
  };
  try {
    executor.run({}, "C", list_steps);
    FAIL("it was let out");
  } catch (const Error& error) {
    CHECK_CONTAINS(error.what(), "the proof of gemm does not run it");
  }
}

}  // namespace
}  // namespace clgemm::engine
