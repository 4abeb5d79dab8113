// IM2COL, COL2IM and CONVGEMM. Each throws an Error for the first thing that is wrong.
#pragma once

#include "blas/steps.hpp"
#include "blas/window.hpp"

namespace clgemm::blas {

void im2col(Steps& steps, const SlidingWindow& window, View image, const View& columns);

void col2im(Steps& steps, const SlidingWindow& window, View columns, Scalar beta,
            const View& image);

void convgemm(Steps& steps, const SlidingWindow& window, View kernels, View image,
              const View& result);

}  // namespace clgemm::blas
