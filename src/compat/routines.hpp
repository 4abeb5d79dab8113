// BLAS with its arguments in the usual order, on libclgemm's views. Each routine throws a Refusal.
#pragma once

#include "compat/status.hpp"

#include <clgemm/blas.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace clgemm::compat {

/// Whose conventions hold, where the two libraries differ.
enum class Dialect { clblast, clblas };

/// What every routine is told.
struct Call {
  Dialect dialect;
  clgemm_type type;
  cl_command_queue queue;
  std::span<const cl_event> wait_for;
  cl_event* done;
};

enum class Layout { row_major, col_major };
enum class Op { none, transpose, adjoint };
enum class Triangle { upper, lower };
enum class Diagonal { stored, unit };
enum class Side { left, right };
enum class Symmetry { symmetric, hermitian };
enum class Conjugate { no, yes };

using Size = std::size_t;
using Scalar = clgemm_scalar;
using Scalars = std::vector<Scalar>;
using Offsets = std::vector<Size>;

/// Where a scalar, or data without gaps, starts.
struct Place {
  cl_mem buffer;
  Size offset;
  Name name = Name::scalar;
};

struct Vector {
  cl_mem buffer;
  Size offset;
  std::int64_t increment;
};

enum class Storage { dense, banded, packed };

struct Matrix {
  cl_mem buffer;
  Size offset, ld;
  Storage storage = Storage::dense;
  Size below = 0, above = 0;  ///< A triangle has only one of the two.
};

struct Product {
  Layout layout;
  Op a, b;
  Size m, n, k;
};

struct Axis {
  Size image, kernel, padding, stride, dilation;
};

struct Window {
  bool flipped;
  Size channels;
  Axis height, width;
};

/// clgemm_nrm2(), clgemm_trmv() and the like: two views, and nothing else.
using Binary = decltype(&clgemm_copy);

void swap(const Call& call, Size n, Vector x, Vector y);
void scal(const Call& call, Size n, Scalar alpha, Vector x);
void copy(const Call& call, Size n, Vector x, Vector y);
void axpy(const Call& call, Size n, Scalar alpha, Vector x, Vector y);
void had(const Call& call, Size n, Scalar alpha, Vector x, Vector y, Scalar beta, Vector z);
void rot(const Call& call, Size n, Vector x, Vector y, Scalar c, Scalar s);
void rotg(const Call& call, Place a, Place b, Place c, Place s);
void rotm(const Call& call, Size n, Vector x, Vector y, Place param);
void rotmg(const Call& call, Place d1, Place d2, Place x1, Place y1, Place param);
void dot(const Call& call, Conjugate conjugate, Size n, Place result, Vector x, Vector y);
void sum(const Call& call, Size n, Place result, Vector x);
void norm(const Call& call, Binary routine, Size n, Place result, Vector x);
void search(const Call& call, Binary routine, Size n, Place result, Vector x);

// In level 2, a symmetric matrix of a complex type is Hermitian.
void gemv(const Call& call, Layout layout, Op op, Size m, Size n, Scalar alpha, Matrix a, Vector x,
          Scalar beta, Vector y);
void symv(const Call& call, Layout layout, Triangle triangle, Size n, Scalar alpha, Matrix a,
          Vector x, Scalar beta, Vector y);
void triangular_mv(const Call& call, Binary routine, Layout layout, Triangle triangle, Op op,
                   Diagonal diagonal, Size n, Matrix a, Vector x);
void ger(const Call& call, Conjugate conjugate, Layout layout, Size m, Size n, Scalar alpha,
         Vector x, Vector y, Matrix a);
void syr(const Call& call, Layout layout, Triangle triangle, Size n, Scalar alpha, Vector x,
         Matrix a);
void syr2(const Call& call, Layout layout, Triangle triangle, Size n, Scalar alpha, Vector x,
          Vector y, Matrix a);

void gemm(const Call& call, Product product, Scalar alpha, Matrix a, Matrix b, Scalar beta,
          Matrix c);
void symm(const Call& call, Symmetry symmetry, Layout layout, Side side, Triangle triangle, Size m,
          Size n, Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c);
/// With B, the update is of rank 2k.
void rank_k(const Call& call, Symmetry symmetry, Layout layout, Triangle triangle, Op op, Size n,
            Size k, Scalar alpha, Matrix a, std::optional<Matrix> b, Scalar beta, Matrix c);
void triangular_mm(const Call& call, decltype(&clgemm_trmm) routine, Layout layout, Side side,
                   Triangle triangle, Op op, Diagonal diagonal, Size m, Size n, Scalar alpha,
                   Matrix a, Matrix b);

void omatcopy(const Call& call, Layout layout, Op op, Size m, Size n, Scalar alpha, Matrix a,
              Matrix b);
void axpy_list(const Call& call, Size n, const Scalars& alphas, Vector x, Offsets x_offsets,
               Vector y, Offsets y_offsets);
void gemm_list(const Call& call, Product product, const Scalars& alphas, Matrix a,
               Offsets a_offsets, Matrix b, Offsets b_offsets, const Scalars& betas, Matrix c,
               Offsets c_offsets);
void gemm_strided(const Call& call, Product product, Scalar alpha, Matrix a, Size a_stride,
                  Matrix b, Size b_stride, Scalar beta, Matrix c, Size c_stride, Size batch);
void im2col(const Call& call, Window window, Place image, Place columns);
void col2im(const Call& call, Window window, Place columns, Place image);
void convgemm(const Call& call, Window window, Size filters, Size batch, Place image, Place kernels,
              Place result);

}  // namespace clgemm::compat
