// A plan is data: a program, its launches and the scratch that they need.
#pragma once

#include "core/layout.hpp"
#include "gemm/problem.hpp"
#include "runtime/grid.hpp"
#include "runtime/program_source.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace clgemm::engine {

/// A step that copies an operand into scratch memory, row-major.
struct Repack {
  Layout layout;           ///< Its offset and strides count reals as they are stored there.
  bool along_k = false;    ///< Whether the copy is m x k or n x k, and not the transpose.
  bool as_blocks = false;  ///< Whether each complex element becomes a real 2 x 2 matrix.
  runtime::Grid grid;
};

/// How k is cut. The last span may be shorter.
struct Spans {
  Index count = 1, length = 0;
};

/// A step that adds up the sums of the spans, and applies the epilogue.
struct SplitK {
  Spans spans;
  Layout partials;  ///< In the notes. Its offset and strides count reals.
  runtime::Grid grid;
};

struct Extents {
  Index m = 0, n = 0, k = 0;
};

/// A kernel whose work-groups stride over the problem gets at most so many work-items along an
/// axis.
inline constexpr Index widest_striding_grid = 32768;

/// What a program needs of the driver that no document promises.
enum class Reliance { none, inline_ptx, more_local_memory, edited_ptx };

/// Plans that do not split k give equal bits if they have the same of these, other than `own`.
enum class Summation { own, one_by_one, tensor_cores };

/// The start of the notes, where the steps that split f32 record the exponents that they met.
inline constexpr Index notes_header_bytes = 128;

struct Plan;

/// A block of C, from some entry, row and column on, as a product of its own.
struct Piece {
  Index entry = 0, row = 0, col = 0;
  Problem problem;
  std::shared_ptr<const Plan> plan;
};

struct Plan {
  std::string name;  ///< "family:parameter=value,...". Forcing it gives this plan again.
  runtime::ProgramSource source;
  std::optional<Repack> repack_a, repack_b;
  std::optional<SplitK> split;
  runtime::Grid grid;
  bool strides = false;  ///< The kernel is right with any number of work-groups.
  Extents blocking;  ///< A group's share of C and its step in k, if they are not in the program.
  Index scratch_bytes = 0;
  Index notes_bytes = 0;  ///< The start of the scratch, which the main kernel is given.
  /// For split f32: a strict plan that is launched too. The notes tell each whether it is to run.
  std::shared_ptr<const Plan> standby;
  /// If there are any, they are launched in place of the whole, with its programs and its scratch.
  std::vector<Piece> pieces;
  Reliance reliance = Reliance::none;
  Summation summation = Summation::own;
  Extents proof;    ///< The least problem that takes the program through all of its loops.
  double cost = 0;  ///< The clock cycles that it is expected to take.
};

/// Why a family, or one configuration of it, cannot or should not run.
struct Refusal {
  std::string name;
  std::string reason;
};

}  // namespace clgemm::engine
