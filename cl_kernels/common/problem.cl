// What the host tells a GEMM kernel: see plan_of() in src/gemm/family.cpp.

#ifndef SPLIT_K
#define SPLIT_K 0
#endif
#ifndef STREAM_K
#define STREAM_K 0
#endif

// Offsets and strides count reals, not elements.
typedef struct {
  long offset, row_stride, col_stride, batch_stride;
  long conjugate;
} View;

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
  long m, n, k, batch;
  long taper;  // how much less of k an entry has than its neighbour
  View a, b, c, bias;
  Scalar alpha, beta;
  long job_m, job_n;  // a job's tile of C
  Schedule schedule;
  long step_k;                  // how much of k a job takes at a time
  View partials;                // their sums, in the scratch: a tile for each job
  long exponents, tensor_maps;  // the bytes of the scratch at which these start, or -1
  long counters;                // likewise: words that are 0 at the start, and must be at the end
} Problem;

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
