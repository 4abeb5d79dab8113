// Carries out a plan.
#pragma once

#include "gemm/call.hpp"
#include "gemm/plan.hpp"
#include "runtime/chain.hpp"

namespace clgemm::engine {

struct Kernels {
  /// Throws Status::unsupported if, once compiled, they cannot run the plan's work-groups.
  Kernels(const cl::Program& program, const Plan& plan, const cl::Device& device);

  cl::Kernel gemm;
  cl::Kernel pack;       ///< Null if the plan repacks nothing.
  cl::Kernel add_spans;  ///< Null if it does not split k.
  cl::Kernel standby;    ///< That of the plan's standby, to be set by the caller.
};

using runtime::Aborted;

/// Unless the plan has pieces or a standby, only its last launch writes C.
void launch(const Plan& plan, const Kernels& kernels, const Call& call, cl_mem scratch,
            runtime::Chain& chain);

}  // namespace clgemm::engine
