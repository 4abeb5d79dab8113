// The step that copies A or B into the form that a GPU kernel needs. See cl_kernels/common/pack.cl.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

struct Repacking {
  bool a = false, b = false;  ///< The operands to copy.
  bool along_k = false;       ///< How the copies lie.
  int terms = 1;              ///< 3 splits f32 into bf16 terms.
  bool as_reals = false;      ///< Turns a complex product into a real one, with twice the n and k.
};

Reason why_illegal(const Repacking& wanted, const Problem& problem, const DeviceFacts& device);

/// Adds the steps and their scratch to `plan`. Returns the problem that is left for its main
/// kernel.
Problem add_repacking(Plan& plan, const Repacking& wanted, const Problem& problem,
                      const DeviceFacts& device);

}  // namespace clgemm::engine
