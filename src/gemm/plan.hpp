// A plan is data: a program, its launches and the scratch that they need.
#pragma once

#include "core/layout.hpp"
#include "runtime/grid.hpp"
#include "runtime/program_source.hpp"

#include <optional>
#include <string>

namespace clgemm::engine {

/// A step that copies an operand into scratch memory, as an aligned k x m or k x n matrix.
struct Repack {
  Layout layout;
  runtime::Grid grid;
};

struct Extents {
  Index m = 0, n = 0, k = 0;
};

/// A kernel whose work-groups stride over the problem gets at most so many work-items along an
/// axis.
inline constexpr Index widest_striding_grid = 32768;

struct Plan {
  std::string name;  ///< "family:parameter=value,...". Forcing it gives this plan again.
  runtime::ProgramSource source;
  std::optional<Repack> repack_a, repack_b;
  runtime::Grid grid;
  bool strides = false;  ///< The kernel is right with any number of work-groups.
  Extents blocking;  ///< A group's share of C and its step in k, if they are not in the program.
  Index scratch_bytes = 0;
  Extents proof;    ///< The least problem that takes the program through all of its loops.
  double cost = 0;  ///< Ranks the plans of one family; lower is faster.
};

/// Why a family, or one configuration of it, cannot or should not run.
struct Refusal {
  std::string name;
  std::string reason;
};

}  // namespace clgemm::engine
