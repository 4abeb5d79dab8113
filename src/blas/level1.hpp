// The routines on vectors. <clgemm/blas.h> says what each computes.
#pragma once

#include "blas/steps.hpp"

#include <clgemm/blas.h>

namespace clgemm::blas {

// In map.cpp.
void swap(Steps& steps, const View& x, const View& y);
void copy(Steps& steps, const View& x, const View& y);
void scal(Steps& steps, Scalar alpha, const View& x);
void axpy(Steps& steps, Scalar alpha, const View& x, const View& y);
void axpy_list(Steps& steps, std::span<const clgemm_axpy_entry> entries, const View& x,
               const View& y);
void had(Steps& steps, Scalar alpha, const View& x, const View& y, Scalar beta, const View& z);
void rot(Steps& steps, const View& x, const View& y, double c, Scalar s);
void rotm(Steps& steps, const View& x, const View& y, const View& param);

// In reduce.cpp.
enum class Reduction { sum, asum, nrm2, iamax, iamin, imax, imin };
void reduce(Steps& steps, Reduction reduction, const View& x, const View& result);
void dot(Steps& steps, const View& x, const View& y, const View& result);

// In givens.cpp.
void rotg(Steps& steps, View a, View b, View c, View s);
void rotmg(Steps& steps, View d1, View d2, View x1, View y1, View param);

}  // namespace clgemm::blas
