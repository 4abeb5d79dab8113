// What the routines on vectors share: their rules, and the walk of cl_kernels/blas/walk.cl.
#pragma once

#include "blas/rules.hpp"
#include "blas/source.hpp"

namespace clgemm::blas {

/// As a column, with the type and the length of `leader`, which is one.
View checked_like(const View& view, const View& leader);
void check_single(const View& view);
/// ROTM's five parameters as a column, of the type of `leader`, which must be real.
View checked_param(const View& param, const View& leader);

struct Walk {
  Type type;
  int width;  ///< Reals per run.
  Index items, depth, tiles;
  bool contiguous, aligned;

  /// For claimed columns of one type. Empty ones do not count.
  Walk(const Steps& steps, Type element, std::span<const View> vectors, Index runs_in_flight,
       Index tiles_per_job);

  Index run() const { return width / parts_of(type); }
  Index job_length() const { return tiles * depth * items * run(); }
  /// How often an item goes round its loops in one job, at most.
  Index turns() const { return tiles * depth + 64; }

  ProgramSource source(const Steps& steps, Type output) const;
};

}  // namespace clgemm::blas
