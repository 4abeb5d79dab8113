// Runs any routine on the device under test, and holds it to the reference.
#pragma once

#include "exercise/exercise.hpp"
#include "support/dice.hpp"

/// Runs the rest of a test with the kernels for CPUs, and with those for GPUs.
#define EACH_STYLE() GENERATE(as<std::string>{}, "threads", "groups")

namespace clgemm::test {

inline constexpr std::array blas_types{Type::f32, Type::f64, Type::c32,
                                       Type::c64, Type::f16, Type::bf16};

/// Uploads, enqueues and judges, and checks that no program failed. Returns what was written.
std::vector<HostMatrix> check(const Rig& rig, exercise::Exercise& call,
                              const BlasOptions& options = {});
std::vector<HostMatrix> check(const Rig& rig, const exercise::Spec& spec,
                              const BlasOptions& options = {});

/// Varies all but the types and the data. Sizes are from 1 to `largest`.
exercise::Spec random_spec(std::string_view routine, Type type, Dice& dice, Index largest = 70);

}  // namespace clgemm::test
