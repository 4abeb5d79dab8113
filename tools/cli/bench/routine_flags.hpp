// The flags of bench --routine.
#pragma once

#include "cli/bench/options.hpp"

namespace clgemm::cli {

void add_routine_flags(const Flags& flags, RoutineOptions& options);
/// Throws UsageError for a flag that none of the routines has a use for.
void check_routine_flags(const BenchOptions& options);
/// Throws UsageError for a flag that GEMM has no use for.
void refuse_routine_flags(const BenchOptions& options);

}  // namespace clgemm::cli
