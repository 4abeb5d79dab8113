// The kernel that moves elements, bit for bit, into another layout. See
// cl_kernels/common/arrange.cl.
#pragma once

#include "gemm/family.hpp"
#include "runtime/operand.hpp"
#include "runtime/trial.hpp"

namespace clgemm::engine {

/// The lines are the rows of both views. The copy's are contiguous, or in panels.
struct Arrangement {
  Type type;  ///< As stored.
  bool from_panels = false, to_panels = false;
};

/// Its kernel is called `arrange`.
Program program_of(const Arrangement& arrangement, const DeviceFacts& device);

runtime::Grid arrangement_grid(const Layout& lines, const DeviceFacts& device);

/// For a proof: `lines`, in panels.
runtime::View in_panels(runtime::Trial& trial, const HostView& lines);

/// Adds the launch that copies `from` to `to`.
void arrange(runtime::StepList& list, const runtime::View& from, const runtime::View& to);

}  // namespace clgemm::engine
