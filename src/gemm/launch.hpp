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
  cl::Kernel pack;  ///< Null if the plan repacks nothing.
};

/// Only the last launch writes C, so a failure leaves it untouched.
void launch(const Plan& plan, const Kernels& kernels, const Call& call, cl_mem scratch,
            runtime::Chain& chain);

}  // namespace clgemm::engine
