// The rewrite that copies A or B into the form that a GPU kernel needs. See
// cl_kernels/common/pack.cl.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

struct Repacking {
  bool a = false, b = false;  ///< The operands to copy.
  /// How the copies lie. Without a value, each lies as its operand does.
  std::optional<bool> along_k = false;
  int terms = 1;          ///< 3 splits f32 into bf16 terms.
  bool as_reals = false;  ///< Turns a complex product into a real one, with twice the n and k.
};

Reason why_illegal(const Repacking& wanted, const Problem& problem, const DeviceFacts& device);

/// The problem that the copies leave for the product.
Problem after(const Repacking& wanted, Problem problem);

/// Puts the copies ahead of the plan's steps, and has its product read them.
void repack(Plan& plan, const Repacking& wanted, const Problem& problem, const DeviceFacts& device);

bool repacks(const Plan& plan, Operand operand);

}  // namespace clgemm::engine
