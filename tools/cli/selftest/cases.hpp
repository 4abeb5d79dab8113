// What selftest runs. Building programs takes nearly all of its time, so the cases come in runs
// that differ only in what a program takes as arguments: sizes, scalars, batches and conjugation.
#pragma once

#include "cli/device.hpp"

namespace clgemm::cli::selftest {

struct Case {
  std::string routine;
  Type type;
  std::string family;  ///< Of GEMM, if one is forced.
  std::string call;    ///< All of its arguments.
  /// Makes the call. Returns what is wrong with the result, or nothing.
  std::function<std::string(const Device&)> run;
  std::string name = {};  ///< For --case: "trsm.c32.2".
};

struct Family {
  std::string name;
  std::string refusal;  ///< Why the device cannot run it at all, if so.
};

std::vector<Family> families_on(const Device& device);

std::vector<Case> gemm_cases(const Device& device, const std::vector<Family>& families, bool quick,
                             std::uint64_t seed);

/// Of every routine but GEMM.
std::vector<Case> routine_cases(std::uint64_t seed);

}  // namespace clgemm::cli::selftest
