// What the command line can say to bench, and the three things that it then does.
#pragma once

#include "cli/product_list.hpp"
#include "exercise/exercise.hpp"

#include <cstdio>

namespace clgemm::cli::bench {

enum class Measure { throughput, latency, first_call };

struct BenchOptions : ListOptions {
  Names routines;  ///< And groups of them. None for GEMM.
  std::vector<Type> types;
  exercise::Spec call;  ///< What GEMM has no flags for.
  std::optional<Index> below, above;
  bool flipped = false;

  std::string plot, from;
  Names against;
  Measure measure = Measure::throughput;
  bool all_transposes = false;
  bool host = false;  ///< Ours is libclgemm_blas.
  int rounds = 9;
  int turn_ms = 50;

  bool was_given(std::string_view flag) const { return has(own_flags, flag); }
  /// With --json a table of many cases is still wanted, as a sign of progress.
  std::FILE* table_stream() const { return json ? stderr : stdout; }
};

inline constexpr const char* routine_heading = "With --routine";

void add_routine_flags(const Flags& flags, BenchOptions& options);
/// Whether the flag sets one of the routine's arguments.
bool uses(const exercise::Routine& routine, std::string_view flag);
/// Throws UsageError for a flag that none of the routines has a use for, be it GEMM or the others.
void check_routine_flags(const BenchOptions& options);
/// One for each routine, type and transposition.
std::vector<exercise::Spec> calls_of(const BenchOptions& options, bool on_cpu);

Exit time_product(const BenchOptions& options);
/// Those of --suite or --shapes, or of the result that --from names.
Exit time_shapes(const BenchOptions& options);
Exit time_routines(const BenchOptions& options);

}  // namespace clgemm::cli::bench
