// What the host tells a GEMM kernel: see plan_of() in src/gemm/family.cpp.

#ifndef SPLIT_K
#define SPLIT_K 0
#endif
#ifndef STREAM_K
#define STREAM_K 0
#endif

// Offsets and strides count reals, not elements. For a format with blocks, they count bytes.
typedef struct {
  long offset, row_stride, col_stride, batch_stride;
  long conjugate;
} View;

// A View as the host gives it, whose last member the kernel fills in.
typedef struct {
  long offset, row_stride, col_stride, batch_stride;
  ulong buffer;
} Extra;

typedef struct {
  real re, im;
#if !DOUBLE
  real padding[2];
#endif
} Scalar;

// For a number below 2^30, the quotient is a product with the low half of `inverse`, shifted right
// by its high half.
typedef struct {
  long value, inverse;
} Divisor;

// See scheduler.cl.
typedef struct {
  long jobs, whole_tiles;   // the latter keep their k whole
  long spans, span_k;       // how many spans the others have, and their length but for the last
  long across, full_bands;  // of a matrix: its columns of tiles, and its bands with all their rows
  long even_m, even_n;      // see share_evenly()
  Divisor cut_tiles, matrix_tiles, band_tiles, last_band_rows;
} Schedule;

typedef struct {
  long m, n, k, batch;  // the last counts the groups, if there are any
  long taper;           // how much less of k an entry has than its neighbour
  View a, b, c, bias;
  Scalar alpha, beta;
  long job_m, job_n;  // a job's tile of C
  Schedule schedule;
  long step_k;                  // how much of k a job takes at a time
  View partials;                // their sums, in the scratch: a tile for each job
  long exponents, tensor_maps;  // the bytes of the scratch at which these start, or -1
  long counters;                // likewise: words that are 0 at the start, and must be at the end
#if HAS_EXTRAS
  Extra a_scales, b_scales, gate, residual, pre_activation, offsets;
#endif
} Problem;

// The extras' buffers follow a kernel's others. It calls FIND_EXTRAS first, which notes them in the
// Problem, so that they need not be handed from function to function. PoCL's work-items share that
// argument, so all must write the same to it.
#if HAS_EXTRAS
#define EXTRA_BUFFERS                                                                              \
  , const __global float *a_scales, const __global float *b_scales, const __global output_t *gate, \
      const __global output_t *residual, __global output_t *pre_activation,                        \
      const __global int *offsets
#define FIND_EXTRA(problem, name) problem.name.buffer = (size_t)name
#define FIND_EXTRAS(problem)                                                               \
  FIND_EXTRA(problem, a_scales), FIND_EXTRA(problem, b_scales), FIND_EXTRA(problem, gate), \
      FIND_EXTRA(problem, residual), FIND_EXTRA(problem, pre_activation),                  \
      FIND_EXTRA(problem, offsets)
#else
#define EXTRA_BUFFERS
#define FIND_EXTRAS(problem)
#endif

#define EXTRA_AT(type, view, entry, row, col) \
  ((__global type*)(size_t)(view).buffer + LOCATE(view, entry, row, col))

#define LOCATE(view, entry, row, col)                                          \
  ((view).offset + (entry) * (view).batch_stride + (row) * (view).row_stride + \
   (col) * (view).col_stride)

// How many of `limit` elements lie inside, when `left` remain up to the edge.
INLINE int up_to(int limit, long left) { return left < limit ? (int)left : limit; }

INLINE bool is_real(Scalar z) { return PARTS == 1 || z.im == 0; }
INLINE bool is_zero(Scalar z) { return z.re == 0 && is_real(z); }

// z * x + y. A real z leaves the parts of x apart, so that an Inf in one does not spoil the other.
INLINE lanes scale_add(Scalar z, lanes x, lanes y) {
  y = MAD((lanes)z.re, x, y);
  return is_real(z) ? y : MAD((lanes)z.im, times_i(x), y);
}
