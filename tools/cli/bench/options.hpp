#pragma once

#include "cli/product_list.hpp"
#include "exercise/exercise.hpp"

namespace clgemm::cli {

enum class Measure { throughput, latency, first_call };

inline constexpr const char* routine_heading = "With --routine";

struct RoutineOptions {
  std::vector<std::string> names;  ///< Of routines and groups. None for GEMM.
  std::vector<Type> types;
  std::optional<Index> below, above;
  bool flipped = false;
  exercise::Spec call;  ///< What GEMM has no flags for.
};

struct BenchOptions : ListOptions {
  RoutineOptions routine;
  std::string plot, from;
  std::optional<std::vector<std::string>> against;
  Measure measure = Measure::throughput;
  bool all_transposes = false;
  bool host = false;  ///< Ours is libclgemm_blas.
  int rounds = 9;

  bool was_given(std::string_view flag) const { return std::ranges::count(own_flags, flag) > 0; }
};

}  // namespace clgemm::cli
