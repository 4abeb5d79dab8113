// Runs a plan for hardware that is not here, with software in the place of its instructions.
#pragma once

#include "gemm/plan.hpp"
#include "runtime/trial.hpp"

namespace clgemm::engine {

class OnModel {
 public:
  /// The one under test.
  static cl::Device device();

  /// `source` is the model and then the program, which was planned for a device with these facts.
  OnModel(const std::string& source, DeviceFacts facts, const std::string& warnings = "-w");

  /// What is wrong, or nothing.
  std::string run(const runtime::Proof& proof) const;
  std::string run_proof(const Plan& plan, const Problem& problem) const;

 private:
  DeviceFacts facts_;
  cl::Context context_{device()};
  cl::CommandQueue queue_{context_, device()};
  cl::Program program_;
};

/// Whole runs where the forms say so, and otherwise as it is.
Problem with_extents(Problem problem, Extents extents, Index batch);

/// Unlike a proof's, these values have no period, and those of i8 take its whole range.
void list_product(runtime::Trial& trial, const Plan& plan, const Problem& problem, bool strided,
                  Scalar alpha = 2, Scalar beta = -1, Index least_alignment = 1);

/// Any eight turns in a row give A and B each of their forms.
Problem problem_of_turn(Type type, unsigned turn);

}  // namespace clgemm::engine
