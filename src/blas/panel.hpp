// What the kernels of level 2 for a CPU's threads share: see cl_kernels/blas/panel.cl.
#pragma once

#include "blas/source.hpp"

namespace clgemm::blas {

/// Whether a work-group has one item.
inline bool takes_panels(const Steps& steps) { return steps.group_size(2) == 1; }

/// How a thread takes a matrix that lies along its rows.
struct Panels {
  Panels(const Steps& steps, const View& a);

  /// What a program starts with, if its vectors have this type.
  ProgramSource source(const Steps& steps, Type vectors) const;
  /// By how many lines of so many places the memory is to be asked ahead.
  Index lead(Index places) const;

  /// In a whole panel. With 8, a thread reads its memory more slowly.
  static constexpr Index lines = 4;

  Type type;
  Index run;    ///< The elements in a vector register.
  Index block;  ///< The most places at a time.
  bool contiguous;
};

/// The most lines in a job, for a runtime that cuts loops short.
constexpr Index short_block = 16;

/// For Steps::grid().
inline Index panel_turns(Index lines, Index places) { return (lines + 1) * (places + 64); }

/// Enough jobs to give each core the same work: one, or of a triangle a long and a short one.
Index jobs_for_each_entry(const Steps& steps, const View& a, Index batch);

}  // namespace clgemm::blas
