// The converting copy: its rules, and its way to the kernel of gemm/conversion.hpp.
#pragma once

#include "blas/steps.hpp"

namespace clgemm::blas {

struct Scaled {
  View matrix;
  std::optional<engine::Scales> scales;
};

void convert(Steps& steps, Scaled from, Scaled to);

}  // namespace clgemm::blas
