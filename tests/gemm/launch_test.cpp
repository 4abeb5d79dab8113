#include "gemm/launch.hpp"

#include "platform/process.hpp"
#include "problems.hpp"
#include "support/catch.hpp"

#include <numeric>
#include <utility>

namespace clgemm::engine {
namespace {

struct Launcher {
  Plan plain(const Problem& problem) const {
    return make_plans(problem, runtime::probe(device), "plain").plans.at(0);
  }

  Kernels kernels_of(const Plan& plan) const {
    const cl::Program program(context, plan.source.text());
    program.build("-cl-std=CL1.2");
    return {program, plan, device};
  }

  cl::Device device = runtime::find_device(platform::environment("CLGEMM_DEVICE"));
  cl::Context context{device};
  cl::CommandQueue queue{context, device};
  runtime::Events none;
  runtime::Chain chain{queue, none};
};

// The planner cuts only the plans of tensor cores, so this one is cut by the test.
TEST_CASE_METHOD(Launcher, "each piece gets its own part of A, B, C and the bias") {
  Problem problem = test::product(8, 8, 1, Type::f32, 2), part = test::product(4, 4, 1);
  problem.bias = part.bias = Type::f32;
  Plan plan = plain(problem);
  for (const Index entry : {0, 1})
    for (const Index row : {0, 4})
      for (const Index col : {0, 4})
        plan.pieces.push_back({entry, row, col, part, std::make_shared<Plan>(plain(part))});

  std::vector<float> counted(128), result(128), expected(128);
  std::iota(counted.begin(), counted.end(), 0.0F);
  const cl::Buffer input(queue, counted.begin(), counted.end(), true);
  const cl::Buffer output(queue, result.begin(), result.end(), false);
  const auto view = [](const cl::Buffer& buffer, Index rows, Index cols) {
    return runtime::View{"", buffer(), Type::f32, {rows, cols, cols, 1, 0, 2, rows * cols}};
  };
  const Call call{
      {1, view(input, 8, 1), view(input, 1, 8), 0, view(output, 8, 8), view(input, 8, 8)}, problem};
  launch(plan, kernels_of(plan), call, nullptr, chain);
  cl::copy(queue, output, result.begin(), result.end());

  for (std::size_t at = 0; at < expected.size(); ++at)
    expected[at] = counted[at / 8] * counted[at / 64 * 8 + at % 8] + counted[at];
  CHECK(result == expected);
}

TEST_CASE_METHOD(Launcher,
                 "a launch that fails after another could write C lets no other plan follow") {
  const Problem problem = test::cube(4);
  Plan plan = plain(problem);
  const auto buffer = [&] { return cl::Buffer(context, CL_MEM_READ_WRITE, notes_header_bytes); };
  const std::array buffers{buffer(), buffer(), buffer()};
  const runtime::View input{"", buffers[0](), Type::f32, Layout::dense(4, 4)};
  const Call call{{1, input, input, 0, {"", buffers[1](), Type::f32, Layout::dense(4, 4)}},
                  problem};

  Kernels kernels = kernels_of(plan);
  const cl::Kernel sound = std::exchange(kernels.gemm, {});
  CHECK_THROWS_AS(launch(plan, kernels, call, nullptr, chain), cl::Error);
  plan.standby = std::make_shared<Plan>(plan);
  kernels.standby = sound;
  CHECK_THROWS_AS(launch(plan, kernels, call, buffers[2](), chain), Aborted);
  queue.finish();
}

}  // namespace
}  // namespace clgemm::engine
