/* The rest of BLAS, on the views and handles of <clgemm/clgemm.h>.
 *
 * Each routine takes f32, f64, c32, c64, f16 and bf16, and all its operands have one type, unless
 * its comment says otherwise. 16-bit values are computed in f32 and rounded once, though a solve
 * may go on from the rounded solution of earlier rows. A vector is a view with one row or one
 * column. Each routine works on every entry of a batch; an input with a batch of 1 serves them all.
 * As in clgemm_gemm(), alpha = 0 reads no input, beta = 0 does not read the output, `options` may
 * be null, and a failure leaves the output untouched unless its message says otherwise. */
#ifndef CLGEMM_BLAS_H
#define CLGEMM_BLAS_H

#include <clgemm/clgemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Views ---- */

/** n x 1, with elements `increment` apart. As in BLAS, a negative increment starts at the far end:
 *  the offset is then that of the first element, so add to it and do not assign. */
clgemm_matrix clgemm_vector(cl_mem buffer, clgemm_type type, int64_t n, int64_t increment);

/** BLAS's band storage: each row, or each column, holds `below` + 1 + `above` places, and they are
 *  `ld` apart; 0 means no padding. Here too, add to the offset. */
clgemm_matrix clgemm_row_major_banded(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                                      int64_t below, int64_t above, int64_t ld);
clgemm_matrix clgemm_col_major_banded(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                                      int64_t below, int64_t above, int64_t ld);

/** BLAS's packed storage: the rows, or the columns, of a triangle, one straight after another. Add
 *  CLGEMM_LOWER or CLGEMM_UPPER to the flags. */
clgemm_matrix clgemm_row_major_packed(cl_mem buffer, clgemm_type type, int64_t n);
clgemm_matrix clgemm_col_major_packed(cl_mem buffer, clgemm_type type, int64_t n);

/** Zero means "not set" for each member but `size`. */
typedef struct clgemm_blas_options {
  size_t size;              /**< Set this to sizeof(clgemm_blas_options). */
  size_t wait_count;        /**< The call starts after these events. */
  const cl_event* wait_for; /**< `wait_count` of them. */
  cl_event* done;           /**< Receives an event that covers the whole call. Release it. */
  cl_event* started;        /**< Receives the first launch's event, for profiling. Release it. */
  /** Forces the kernels for GPUs, "relay" or "groups", those for CPUs, "threads", or their
   *  fallback, "unoptimised". Routines that run on GEMM also take its plans. */
  const char* plan;
  clgemm_f32_math f32_math; /**< For routines that run on GEMM. Overrides CLGEMM_F32_MATH. */
  int32_t index_base;       /**< What a search adds to its result: 1 counts as Fortran does. */
  int64_t skip_nan;         /**< Unless it is 0, a search ranks NaN last, and not first. */
} clgemm_blas_options;

/* ---- Level 1 ---- */

/** Exchanges x and y. */
clgemm_status clgemm_swap(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                          const clgemm_blas_options* options);

/** x = alpha * x. As in BLAS, and unlike elsewhere, alpha = 0 keeps NaN. */
clgemm_status clgemm_scal(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                          const clgemm_blas_options* options);

/** y = x */
clgemm_status clgemm_copy(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                          const clgemm_blas_options* options);

/** y = alpha * x + y */
clgemm_status clgemm_axpy(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                          const clgemm_matrix* y, const clgemm_blas_options* options);

/** z = alpha * x * y + beta * z, element by element. z may be the very view that x or y is. */
clgemm_status clgemm_had(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                         const clgemm_matrix* y, clgemm_scalar beta, const clgemm_matrix* z,
                         const clgemm_blas_options* options);

/** (x, y) = (c * x + s * y, c * y - conj(s) * x) */
clgemm_status clgemm_rot(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                         double c, clgemm_scalar s, const clgemm_blas_options* options);

/** The Givens rotation that zeroes b, as BLAS's ROTG. All four are 1 x 1, and c is real. */
clgemm_status clgemm_rotg(clgemm_handle handle, const clgemm_matrix* a, const clgemm_matrix* b,
                          const clgemm_matrix* c, const clgemm_matrix* s,
                          const clgemm_blas_options* options);

/** Applies a modified Givens rotation. `param` is BLAS's vector of five. For real types. */
clgemm_status clgemm_rotm(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                          const clgemm_matrix* param, const clgemm_blas_options* options);

/** Makes `param`, as BLAS's ROTMG. The other four are 1 x 1. For real types. */
clgemm_status clgemm_rotmg(clgemm_handle handle, const clgemm_matrix* d1, const clgemm_matrix* d2,
                           const clgemm_matrix* x1, const clgemm_matrix* y1,
                           const clgemm_matrix* param, const clgemm_blas_options* options);

/* A reduction leaves its 1 x 1 result on the device. For 16-bit vectors it may be f32. That of an
 * empty vector is 0. */

/** The sum of x * y. Conjugate x for DOTC. */
clgemm_status clgemm_dot(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                         const clgemm_matrix* result, const clgemm_blas_options* options);

/** The sum of the elements. */
clgemm_status clgemm_sum(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                         const clgemm_blas_options* options);

/** The sum of |re| + |im|. The result is real. */
clgemm_status clgemm_asum(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                          const clgemm_blas_options* options);

/** The Euclidean norm, with no overflow or underflow on the way. The result is real. */
clgemm_status clgemm_nrm2(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                          const clgemm_blas_options* options);

/* A search gives the index of the first NaN, or else of the first extreme element, as an i32. For
 * an empty vector it gives the index base less 1. */

/** The largest, and the smallest, |re| + |im|, also where that sum would overflow. */
clgemm_status clgemm_iamax(clgemm_handle handle, const clgemm_matrix* x,
                           const clgemm_matrix* result, const clgemm_blas_options* options);
clgemm_status clgemm_iamin(clgemm_handle handle, const clgemm_matrix* x,
                           const clgemm_matrix* result, const clgemm_blas_options* options);

/** The largest, and the smallest, real part. */
clgemm_status clgemm_imax(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                          const clgemm_blas_options* options);
clgemm_status clgemm_imin(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                          const clgemm_blas_options* options);

/* ---- Level 2 ----
 *
 * Banded and packed storage belong to the view: clgemm_symv() is SYMV, SBMV and SPMV. The view of a
 * symmetric, Hermitian or triangular matrix has CLGEMM_LOWER or CLGEMM_UPPER, and nothing outside
 * that triangle is written or reaches a result. The diagonal of a Hermitian matrix is real: its
 * imaginary parts are ignored, and an update sets them to 0 unless its scalars leave the matrix as
 * it is. For a real type, Hermitian means symmetric. */

/** y = alpha * A * x + beta * y. A is dense or banded. */
clgemm_status clgemm_gemv(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* x, clgemm_scalar beta, const clgemm_matrix* y,
                          const clgemm_blas_options* options);

/** The same for a symmetric, and a Hermitian, A: dense, banded or packed. */
clgemm_status clgemm_symv(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* x, clgemm_scalar beta, const clgemm_matrix* y,
                          const clgemm_blas_options* options);
clgemm_status clgemm_hemv(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* x, clgemm_scalar beta, const clgemm_matrix* y,
                          const clgemm_blas_options* options);

/** x = A * x, and x = inverse(A) * x, for a triangular A: dense, banded or packed. */
clgemm_status clgemm_trmv(clgemm_handle handle, const clgemm_matrix* a, const clgemm_matrix* x,
                          const clgemm_blas_options* options);
clgemm_status clgemm_trsv(clgemm_handle handle, const clgemm_matrix* a, const clgemm_matrix* x,
                          const clgemm_blas_options* options);

/** A = alpha * x * transpose(y) + A. Conjugate y for GERC. */
clgemm_status clgemm_ger(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                         const clgemm_matrix* y, const clgemm_matrix* a,
                         const clgemm_blas_options* options);

/** A = alpha * x * transpose(x) + A, and with the adjoint. A is dense or packed. */
clgemm_status clgemm_syr(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                         const clgemm_matrix* a, const clgemm_blas_options* options);
clgemm_status clgemm_her(clgemm_handle handle, double alpha, const clgemm_matrix* x,
                         const clgemm_matrix* a, const clgemm_blas_options* options);

/** A = P + transpose(P) + A with P = alpha * x * transpose(y), and with adjoints. */
clgemm_status clgemm_syr2(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                          const clgemm_matrix* y, const clgemm_matrix* a,
                          const clgemm_blas_options* options);
clgemm_status clgemm_her2(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                          const clgemm_matrix* y, const clgemm_matrix* a,
                          const clgemm_blas_options* options);

/* ---- Level 3 ----
 *
 * Triangles are as in level 2, and storage is dense. */

/** Where A stands in a product. */
typedef int32_t clgemm_side;
enum { CLGEMM_LEFT = 1, CLGEMM_RIGHT = 2 };

/** C = alpha * A * B + beta * C, or with B * A, for a symmetric, and a Hermitian, A. For 16-bit
 *  inputs, C may be f32; so it may in the four updates below. */
clgemm_status clgemm_symm(clgemm_handle handle, clgemm_side side, clgemm_scalar alpha,
                          const clgemm_matrix* a, const clgemm_matrix* b, clgemm_scalar beta,
                          const clgemm_matrix* c, const clgemm_blas_options* options);
clgemm_status clgemm_hemm(clgemm_handle handle, clgemm_side side, clgemm_scalar alpha,
                          const clgemm_matrix* a, const clgemm_matrix* b, clgemm_scalar beta,
                          const clgemm_matrix* c, const clgemm_blas_options* options);

/** C = alpha * A * transpose(A) + beta * C, and with the adjoint. A is n x k. */
clgemm_status clgemm_syrk(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          clgemm_scalar beta, const clgemm_matrix* c,
                          const clgemm_blas_options* options);
clgemm_status clgemm_herk(clgemm_handle handle, double alpha, const clgemm_matrix* a, double beta,
                          const clgemm_matrix* c, const clgemm_blas_options* options);

/** C = P + transpose(P) + beta * C with P = alpha * A * transpose(B), and with adjoints. */
clgemm_status clgemm_syr2k(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                           const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                           const clgemm_blas_options* options);
clgemm_status clgemm_her2k(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                           const clgemm_matrix* b, double beta, const clgemm_matrix* c,
                           const clgemm_blas_options* options);

/** B = alpha * A * B, or alpha * B * A, for a triangular A. */
clgemm_status clgemm_trmm(clgemm_handle handle, clgemm_side side, clgemm_scalar alpha,
                          const clgemm_matrix* a, const clgemm_matrix* b,
                          const clgemm_blas_options* options);

/** The same with inverse(A), by substitution, which is backward stable. */
clgemm_status clgemm_trsm(clgemm_handle handle, clgemm_side side, clgemm_scalar alpha,
                          const clgemm_matrix* a, const clgemm_matrix* b,
                          const clgemm_blas_options* options);

/* ---- Beyond BLAS ---- */

/** B = alpha * A. To transpose or conjugate, do so to a view. */
clgemm_status clgemm_omatcopy(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                              const clgemm_matrix* b, const clgemm_blas_options* options);

/** to = from, in another type, rounded to nearest with ties to even. `from` has any real type or
 *  blocks, and `to` is f64, f32, f16, bf16, fp8 or i8; or else both are complex. Where `from` has
 *  one row, column or entry, that serves all of `to`'s. The two may not overlap.
 *
 *  Either may have scales if it is fp8 or i8; else pass null. Their blocks may have any lengths,
 *  and a length of 0 stands for one scale, or for one to each row or column. What is read is
 *  multiplied by its scale, and what is stored is first divided by its own. Each result is an f32,
 *  or an f64 if either matrix is.
 *
 *  i8 saturates, and has 0 for NaN. fp8 keeps NaN. With scales it saturates at its largest finite
 *  number, Inf included; without, it overflows to Inf, or e4m3 to NaN. */
clgemm_status clgemm_convert(clgemm_handle handle, const clgemm_matrix* from,
                             const clgemm_scales* from_scales, const clgemm_matrix* to,
                             const clgemm_scales* to_scales, const clgemm_blas_options* options);

/** One call of a list. Its offsets add to those of the views, which have a batch of 1. */
typedef struct clgemm_gemm_entry {
  clgemm_scalar alpha, beta;
  int64_t a_offset, b_offset, c_offset;
} clgemm_gemm_entry;

typedef struct clgemm_axpy_entry {
  clgemm_scalar alpha;
  int64_t x_offset, y_offset;
} clgemm_axpy_entry;

/** A GEMM, and an AXPY, for each of `count` entries, in no set order: no output may overlap another
 *  or an input. The list is in host memory, and is not needed once the function returns. A list of
 *  GEMMs takes the types that clgemm_gemm() does, if A and B have the same and need no decoding. */
clgemm_status clgemm_gemm_list(clgemm_handle handle, size_t count, const clgemm_gemm_entry* entries,
                               const clgemm_matrix* a, const clgemm_matrix* b,
                               const clgemm_matrix* c, const clgemm_blas_options* options);
clgemm_status clgemm_axpy_list(clgemm_handle handle, size_t count, const clgemm_axpy_entry* entries,
                               const clgemm_matrix* x, const clgemm_matrix* y,
                               const clgemm_blas_options* options);

/** One axis of a window that slides over an image. It stops at
 *  (image + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1 places. */
typedef struct clgemm_window_axis {
  int64_t image;    /**< Pixels in the image. */
  int64_t kernel;   /**< Taps in the window. */
  int64_t padding;  /**< Zeros on each side of the image. */
  int64_t stride;   /**< Between places; 0 counts as 1. */
  int64_t dilation; /**< Between taps; 0 counts as 1. */
} clgemm_window_axis;

typedef struct clgemm_window {
  clgemm_window_axis height, width;
  int64_t flipped; /**< 1 reverses the taps, for a true convolution; 0 is a cross-correlation. */
} clgemm_window;

/* An image is channels x pixels. Its columns are (channels * taps) x places. Pixels, taps and
 * places count along the width first. */

/** columns = the taps of each place. */
clgemm_status clgemm_im2col(clgemm_handle handle, const clgemm_window* window,
                            const clgemm_matrix* image, const clgemm_matrix* columns,
                            const clgemm_blas_options* options);

/** image = for each pixel the sum of the taps that lie on it + beta * image. */
clgemm_status clgemm_col2im(clgemm_handle handle, const clgemm_window* window,
                            const clgemm_matrix* columns, clgemm_scalar beta,
                            const clgemm_matrix* image, const clgemm_blas_options* options);

/** result = kernels * the image's columns. `kernels` is filters x (channels * taps). */
clgemm_status clgemm_convgemm(clgemm_handle handle, const clgemm_window* window,
                              const clgemm_matrix* kernels, const clgemm_matrix* image,
                              const clgemm_matrix* result, const clgemm_blas_options* options);

#ifdef __cplusplus
}
#endif

#endif /* CLGEMM_BLAS_H */
