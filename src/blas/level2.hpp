// The routines that apply a matrix, or its inverse, to a vector.
#pragma once

#include "blas/mirror.hpp"
#include "blas/steps.hpp"

namespace clgemm::blas {

/// GEMV, and with a mirror SYMV and HEMV.
void gemv(Steps& steps, Mirror mirror, Scalar alpha, View a, View x, Scalar beta, View y);

void trmv(Steps& steps, View a, View x);
void trsv(Steps& steps, View a, View x);

}  // namespace clgemm::blas
