// How the routines on vectors go along them. See cl_kernels/blas/walk.cl.
#pragma once

#include "blas/source.hpp"
#include "blas/trial.hpp"

namespace clgemm::blas {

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

  struct Round {
    Index n, batch;
    Storage storage;
  };
  /// For a proof: a whole job and part of another, and then a batch of short, conjugated vectors.
  std::array<Round, 2> rounds() const;
};

}  // namespace clgemm::blas
