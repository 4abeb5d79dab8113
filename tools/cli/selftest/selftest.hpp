// What the parts of selftest share. Building programs takes nearly all of its time, so the cases
// come in runs that differ only in a program's arguments: sizes, scalars, batches and conjugation.
#pragma once

#include "cli/device.hpp"

#include <set>

namespace clgemm::cli::selftest {

struct Outcome {
  enum class Verdict { passed, wrong, broken, skipped };

  Verdict verdict = Verdict::skipped;
  std::string reason = {};
  std::string plan = {};  ///< The one that ran, if the call went through.

  bool failed() const { return verdict == Verdict::wrong || verdict == Verdict::broken; }
};

struct Case {
  bool is_product() const { return routine == "gemm" || routine == "models"; }

  std::string routine;  ///< Or "models", for GEMM as they use it.
  Type type;            ///< For those, B's.
  std::string family;   ///< Of GEMM, if one is forced.
  std::string call;     ///< All of its arguments.
  /// Makes the call. Returns what is wrong with the result, or nothing.
  std::function<std::string(const Device&)> run;
  bool may_be_refused = false;  ///< A device may be too small for a family.
  std::string name = {};        ///< For --case: "trsm.c32.2".
  Outcome outcome = {};
  /// If it is timed, `run` leaves bench's "flags" here, in place of a `call`. For a right result it
  /// adds the "seconds", and "gflops" or "gbps".
  std::shared_ptr<Json> speed = {};
};

/// Formats that kernels decode need nothing that f32 does not.
bool has_type(const Device& device, Type type);

/// Adds GEMM's cases, and those of models whose B has a type among `weights`. Returns the library's
/// kernel families, each with its "name", and why it is "skipped" if the device cannot run it at
/// all.
Json add_gemm_cases(std::vector<Case>& cases, const Device& device, bool quick,
                    const Names& weights, std::uint64_t seed);

/// Of every routine but GEMM.
std::vector<Case> routine_cases(std::uint64_t seed);

/// A few products and routines, as large as suits the device.
std::vector<Case> speed_cases(const Json& facts);

/// Gives each case its outcome, whatever becomes of the others, and shows the progress. It replaces
/// the device's handle. Returns the library's warnings, which fail no case.
std::set<std::string> run_cases(Device& device, std::vector<Case>& cases);

/// So that its owner can publish it: paths tell the names of users and of their work.
Json without_paths(Json report);

/// The report as text, fit for a bug report.
void print_summary(const Json& report);

}  // namespace clgemm::cli::selftest
