// GEMM for each entry of a list.
#pragma once

#include "blas/steps.hpp"

#include <array>

namespace clgemm::blas {

struct ListedGemm {
  Scalar alpha, beta;
  std::array<Index, 3> offsets;  ///< Of A, B and C.
};

/// Throws an Error for the first thing that is wrong.
void gemm_list(Steps& steps, std::vector<ListedGemm> entries, const View& left, const View& right,
               const View& product);

}  // namespace clgemm::blas
