#include "gemm/launch.hpp"

#include "core/environment.hpp"
#include "problems.hpp"
#include "support/catch.hpp"

#include <utility>

namespace clgemm::engine {
namespace {

TEST_CASE("a launch that fails after another could write C lets no other plan follow") {
  const cl::Device device = runtime::find_device(environment("CLGEMM_DEVICE"));
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const Problem problem = test::cube(4);
  Plan plan = make_plans(problem, runtime::probe(device), "plain").plans.at(0);
  const cl::Program program(context, plan.source.text());
  program.build("-cl-std=CL1.2");
  const auto buffer = [&] { return cl::Buffer(context, CL_MEM_READ_WRITE, notes_header_bytes); };
  const std::array buffers{buffer(), buffer(), buffer()};
  const runtime::View input{"", buffers[0](), Type::f32, Layout::dense(4, 4)};
  const Call call{{1, input, input, 0, {"", buffers[1](), Type::f32, Layout::dense(4, 4)}},
                  problem};
  const runtime::Events none;
  runtime::Chain chain(queue, none);

  Kernels kernels(program, plan, device);
  const cl::Kernel sound = std::exchange(kernels.gemm, {});
  CHECK_THROWS_AS(launch(plan, kernels, call, nullptr, chain), cl::Error);
  plan.standby = std::make_shared<Plan>(plan);
  kernels.standby = sound;
  CHECK_THROWS_AS(launch(plan, kernels, call, buffers[2](), chain), Aborted);
  queue.finish();
}

}  // namespace
}  // namespace clgemm::engine
