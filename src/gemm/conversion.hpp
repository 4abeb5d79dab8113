// The kernel that copies matrices of any format into another type. See
// cl_kernels/common/convert.cl.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

/// It goes line by line, and blocks run along the lines.
struct Conversion {
  Type from, to;
  std::optional<Scaling> scaling;  ///< The lines, and the elements of each, that share a scale.
  bool to_aligned = false;  ///< The copy's lines start on 64 bytes, and are padded to end so.
};

/// Its kernel is called `convert`.
Program program_of(const Conversion& conversion, const DeviceFacts& device);

runtime::Grid conversion_grid(Index lines, Index length, Index batch, const DeviceFacts& device);

}  // namespace clgemm::engine
