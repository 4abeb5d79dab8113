// The start of a routine's program, and the arguments that its kernels take.
#pragma once

#include "blas/steps.hpp"
#include "gemm/arguments.hpp"

namespace clgemm::blas {

namespace arguments = engine::arguments;
using arguments::argument;

/// Member for member as Region in cl_kernels/blas/region.cl.
struct RegionArgument {
  arguments::View view;
  std::int64_t rows, cols;
  std::int64_t below, above;
  std::int64_t row_growth, col_growth;
  std::int64_t unit_diagonal;
};

RegionArgument region_argument(const View& view);

/// The reals that a work-item moves at a time: a CPU's vector register, or 16 bytes of sums.
int natural_width(const Steps& steps, Type type);

/// element.cl, problem.cl, thread.cl and region.cl, for work-groups of so many items.
ProgramSource start_source(const Steps& steps, Type input, Type output, int width, Index items);

}  // namespace clgemm::blas
