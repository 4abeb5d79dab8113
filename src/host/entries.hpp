// The thirty routines of level 3, for each interface to define.
#pragma once

#include "host/dispatch.hpp"

/// Takes a macro for each list of parameters. That gets the type's letter, the routine, the type,
/// and the types of alpha and beta.
#define CLGEMM_EACH_ROUTINE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR)   \
  CLGEMM_FOR_ANY_TYPE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR, s, f32) \
  CLGEMM_FOR_ANY_TYPE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR, d, f64) \
  CLGEMM_FOR_ANY_TYPE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR, c, c32) \
  CLGEMM_FOR_ANY_TYPE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR, z, c64) \
  CLGEMM_FOR_COMPLEX_TYPE(SYMMETRIC, RANK_K, RANK_2K, c, c32, f32)          \
  CLGEMM_FOR_COMPLEX_TYPE(SYMMETRIC, RANK_K, RANK_2K, z, c64, f64)

#define CLGEMM_FOR_ANY_TYPE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR, letter, T) \
  GEMM(letter, gemm, T, T, T)                                                        \
  SYMMETRIC(letter, symm, T, T, T)                                                   \
  RANK_K(letter, syrk, T, T, T)                                                      \
  RANK_2K(letter, syr2k, T, T, T)                                                    \
  TRIANGULAR(letter, trmm, T, T, T)                                                  \
  TRIANGULAR(letter, trsm, T, T, T)

#define CLGEMM_FOR_COMPLEX_TYPE(SYMMETRIC, RANK_K, RANK_2K, letter, T, Real) \
  SYMMETRIC(letter, hemm, T, T, T)                                           \
  RANK_K(letter, herk, T, Real, Real)                                        \
  RANK_2K(letter, her2k, T, T, Real)

/// The body of an exported function. `members` are those of `Arguments`, in parentheses, with
/// size() around each integer. The function's parameters follow.
#define CLGEMM_SERVE(interface, name, T, members, ...)                                      \
  dispatch(                                                                                 \
      {Interface::interface, Routine::name, Type::T}, __builtin_return_address(0),          \
      [&](Width width) {                                                                    \
        const auto size = [=](auto integer) { return read(width, integer); };               \
        return Arguments{.routine = Routine::name, .type = Type::T, CLGEMM_UNWRAP members}; \
      },                                                                                    \
      [&](void* function) { invoke(function, __VA_ARGS__); })
#define CLGEMM_UNWRAP(...) __VA_ARGS__

namespace clgemm::host {

using f32 = float;
using f64 = double;
using c32 = std::complex<float>;
using c64 = std::complex<double>;

}  // namespace clgemm::host
