// The routines that --routine names, and the calls that the command line asks for.
#pragma once

#include "cli/bench/options.hpp"
#include "cli/json.hpp"

namespace clgemm::cli {

struct Routine {
  /// What its largest operand is like.
  enum class Kind { scalars, vector, dense, banded, packed, product, list, window };

  std::string_view name, group;
  Kind kind;
  /// In BLAS's order. An operand stands for all that says where it lies.
  std::string_view arguments;

  bool has(std::string_view argument) const;
  bool is_hermitian() const { return name.starts_with('h') && has("triangle"); }
  /// Whether arithmetic limits its speed, and not memory.
  bool computes() const;
};

const Routine& routine_named(std::string_view name);
std::vector<std::string> split(std::string_view text, char separator);

void add_routine_flags(const Flags& flags, RoutineOptions& options);
/// Throws UsageError for a flag that none of the routines has a use for.
void check_routine_flags(const BenchOptions& options);
/// Throws UsageError for a flag that GEMM has no use for.
void refuse_routine_flags(const BenchOptions& options);

/// A call for each routine, type and transposition. `facts` are the device's.
std::vector<exercise::Spec> calls_of(const BenchOptions& options, const Json& facts);

/// Roughly the bytes of its largest operand.
double size_of_largest(const exercise::Spec& call);

/// Only what the routine has.
Json to_json(const exercise::Spec& call);
/// "4096x4096 left lower T"
std::string format_call(const exercise::Spec& call);

}  // namespace clgemm::cli
