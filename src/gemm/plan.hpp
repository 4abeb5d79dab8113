// A plan is data: programs, named regions of scratch memory, and steps. A family makes one of a
// single step, and the functions in rewrites/ make others of that.
#pragma once

#include "gemm/problem.hpp"
#include "runtime/counters.hpp"
#include "runtime/grid.hpp"
#include "runtime/program_source.hpp"

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace clgemm::runtime {
class Trial;
}

namespace clgemm::engine {

using runtime::most_counters;
using runtime::Reliance;

struct Extents {
  Index m = 0, n = 0, k = 0;
};

/// A kernel whose work-groups stride over the problem gets at most so many work-items along an
/// axis.
inline constexpr Index widest_striding_grid = 32768;

/// Regions of scratch start on multiples of so many bytes.
inline constexpr Index region_alignment = 128;

struct ScratchRegion {
  std::string_view name;
  Index bytes;
  bool zeroed = false;  ///< Before the first step.
};

/// The regions that every product's kernel is told of, whether the plan has them or not.
inline constexpr std::string_view exponents_region = "exponents",
                                  tensor_maps_region = "tensor maps";

/// It is told of this one too: see runtime/counters.hpp. It comes after the others, and has
/// `most_counters` words, whatever its `bytes`.
inline constexpr std::string_view counters_region = "counters";

enum class Operand { a, b, c, bias, a_scales, b_scales, gate, residual, pre_activation, offsets };
constexpr bool is_of_a(Operand of) { return of == Operand::a || of == Operand::a_scales; }
constexpr bool is_of_b(Operand of) { return of == Operand::b || of == Operand::b_scales; }

enum class Factor { alpha, beta };

/// One of the call's matrices, from some element on.
struct OfCall {
  Operand operand;
  bool transposed = false;
  Index entry = 0, row = 0, col = 0;
  bool by_parity = false;  ///< Its even rows are one matrix of a batch, and its odd rows the next.

  /// What that makes of the whole matrix.
  Layout of(Layout whole) const;
};

/// Matrices that fill a region. The layout counts reals of so many bytes.
struct InScratch {
  std::string_view region;
  Layout layout;
  Index real_bytes = 1;
};

/// The byte of the scratch at which a region starts, or -1 if the plan has none of that name.
struct StartOf {
  std::string_view region;
};

/// A member of the struct that a kernel takes first. After it comes a buffer for each matrix.
struct Argument {
  std::string_view name;
  std::variant<Index, std::vector<Index>, Factor, OfCall, InScratch, StartOf> value;
};

/// One launch.
struct Step {
  std::size_t program = 0;  ///< Which of the plan's.
  const char* kernel;
  runtime::Grid grid;
  std::vector<Argument> arguments;
  bool strides = false;  ///< The kernel is right with any number of work-groups.
  bool writes_c = false;
  /// If not 0, it deals its own jobs if counters are at hand, whatever the plan has. Without them
  /// it gets so many work-groups, for the runtime to deal.
  Index groups_without_counters = 0;

  decltype(Argument::value)& operator[](std::string_view argument);
};

/// What a proof multiplies: small whole numbers, their magnitudes, or in A so many of the least
/// f16.
enum class Factors { whole, not_negative, subnormal };

/// How to reach each loop of a program: plan its configuration again with these settings, for a
/// problem of at least these extents.
struct Proof {
  Extents least;
  std::string settings;
  Factors factors = Factors::whole;
  std::optional<Problem> problem = {};  ///< What the program sees, if that is not the plan's.
  /// For a program that multiplies nothing, in place of all the above.
  std::function<void(runtime::Trial&)> own = {};
};

struct Program : runtime::Program {
  Proof proof;
};

struct Plan {
  std::string name;  ///< "family:parameter=value,...". Forcing it gives this plan again.
  std::vector<Program> programs;  ///< The family's own comes first.
  std::vector<ScratchRegion> scratch;
  std::vector<Step> steps;
  double cost = 0;  ///< The clock cycles that it is expected to take.

  Program& program() { return programs.front(); }
  const Program& program() const { return programs.front(); }
  /// The first step that runs the family's kernel.
  std::vector<Step>::iterator product();
  std::vector<Step>::const_iterator product() const;

  /// As StartOf.
  Index start_of(std::string_view region) const;
  Index scratch_bytes() const;

  /// Has the steps read a copy, whose layout is that of the whole operand, in its place.
  void redirect(Operand operand, const InScratch& copy);

  /// Takes in the steps of another plan. The two share the programs and the regions that are alike.
  void insert(std::vector<Step>::const_iterator before, const Plan& other);
};

/// Why something cannot be done, or nothing if it can.
using Reason = std::optional<std::string>;

/// Why a family, or one configuration of it, cannot or should not run.
struct Refusal {
  std::string name;
  std::string reason;
};

}  // namespace clgemm::engine
