// Steps that are timed, on a queue and buffers of the library's own.
#pragma once

#include "runtime/runtime.hpp"
#include "runtime/step_list.hpp"

namespace clgemm::runtime {

class Stopwatch final : public StepList {
 public:
  /// Its kernels are those of `call`.
  Stopwatch(Runtime& runtime, StepList& call);

  /// Its elements are equal. In every type, they and their products are normal numbers.
  cl_mem buffer(Index bytes);

  /// What so many runs of the steps take together. It goes by the host's clock, since some drivers'
  /// events have no times, or wrong ones. Throws cl::Error.
  double seconds(int runs);

  Index scratch_limit() const override { return device().max_allocation; }
  std::optional<Error> why_no_room(Index /*bytes*/) override { return std::nullopt; }

 private:
  const Kernel& find_kernel(const Program& program, const char* name, const Proof& proof) override {
    return call_.kernel(program, name, {}, proof);
  }

  cl::Buffer make_filled(Index bytes) const;

  Runtime& runtime_;
  StepList& call_;
  const cl::CommandQueue queue_;
  std::vector<cl::Buffer> buffers_;
  Scratch scratch_;
};

}  // namespace clgemm::runtime
