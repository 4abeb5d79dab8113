// The kernel that copies matrices of any real format into another type. See
// cl_kernels/common/convert.cl.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

/// It goes line by line, and blocks run along the lines.
struct Conversion {
  struct End {
    Type type;
    bool aligned = false;  ///< Its lines are contiguous, and start on 16 bytes.
    /// The lines, and the elements of each, that share a scale.
    std::optional<Scaling> scaling = {};
  };
  /// How many neighbouring work-items take neighbouring runs of one line.
  enum class Walk {
    across = 1,  ///< For a copy that is contiguous across the lines.
    short_lines = 4,
    along = 32,
    few_lines = 128,
  };

  End from, to;
  Walk walk = Walk::along;
  bool in_threads = false;  ///< A work-group is one of a CPU's threads.
  bool negates = false;

  /// For a copy that is contiguous along its lines.
  static Walk walk_along(Index lines, Index length) {
    return length < 256 ? Walk::short_lines : lines < 4 ? Walk::few_lines : Walk::along;
  }
};

/// Its kernel is called `convert`.
Program program_of(const Conversion& conversion, const DeviceFacts& device);

runtime::Grid grid_of(const Conversion& conversion, Index lines, Index length, Index batch,
                      const DeviceFacts& device);

}  // namespace clgemm::engine
