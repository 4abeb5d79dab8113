// The launch of a kernel that goes over a batch of matrices patch by patch: see
// cl_kernels/blas/sweep.cl.
#pragma once

#include "blas/source.hpp"

namespace clgemm::blas {

/// Member for member as Sweep in cl_kernels/blas/sweep.cl.
struct SweepArgument {
  std::int64_t rows, cols;
  std::int64_t height, width;
  std::int64_t down, across;
  std::int64_t patches, jobs;
  std::int64_t log_team;
};

/// What one work-item does of a patch.
struct Share {
  Index rows, cols;
  Index turns;  ///< As Steps::grid counts them.
};

struct Sweep {
  /// Only the extents of `matrices` count, and none may be 0.
  Sweep(const Steps& steps, const Layout& matrices, const Share& share);

  SweepArgument argument;
  Grid grid;
};

/// As start_source(), and sweep.cl.
ProgramSource sweep_source(const Steps& steps, Type input, Type output, int width);

}  // namespace clgemm::blas
