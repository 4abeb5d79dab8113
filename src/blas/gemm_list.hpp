// GEMM for each entry of a list.
#pragma once

#include "blas/steps.hpp"

namespace clgemm::blas {

using ListedGemm = engine::ListEntry;

/// Throws an Error for the first thing that is wrong.
void gemm_list(Steps& steps, std::vector<ListedGemm> entries, const View& left, const View& right,
               const View& product);

}  // namespace clgemm::blas
