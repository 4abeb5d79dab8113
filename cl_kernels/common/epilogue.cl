// All that is done to sums: C = activation(alpha * scaled sums + beta * C + bias) * gate +
// residual. It comes in four stages, each for one run, which a kernel calls in this order:
//
//   before_c  takes the bias
//   with_c    takes the old C, and is left out unless reads_c()
//   after_c   ends with the activation, and with the matrices beside C
//   rounded   gives what C stores
//
// Between them a kernel may move data as suits it. Most have no such need, and call deliver_run.
//
// HAS_BIAS, BIAS, BIAS_PARTS  whether there is a bias, and how it is stored
// ACTIVATION                  none, relu, gelu, gelu_tanh or silu; for integers, none or relu
// A_LINE_SCALES, B_LINE_SCALES  0 for none, 1 for a single scale, 2 for one to a row or column
// HAS_GATE, HAS_RESIDUAL, HAS_PRE_ACTIVATION  which matrices there are beside C
// C_ALIGNED                   whether all of C, and of those, consists of whole, aligned runs
// QUICK_STRIPS                if defined, strips have quicker ways to a 16-bit C

DEFINE_OPERAND(bias, BIAS, BIAS_PARTS)

#define HAS_SCALES (A_LINE_SCALES | B_LINE_SCALES)
#define HAS_BESIDE (HAS_GATE | HAS_RESIDUAL | HAS_PRE_ACTIVATION)

#if HAS_SCALES
DEFINE_OPERAND(scales, f32, 1)
#endif

// ---- Activations ----

#define activate_none(x) (x)

#if INTEGER
#define activate_relu(x) WIDE(as_uint)(max(WIDE(as_int)(x), (WIDE(int))0))
#else
#if DOUBLE
#define CONSTANT(digits) digits
#else
#define CONSTANT(digits) digits##f
#endif

// x * gate, but 0 and not NaN at -Inf.
INLINE lanes gated(lanes x, lanes gate) { return gate == (real)0 ? (lanes)0 : x * gate; }
INLINE lanes sigmoid(lanes x) { return (real)1 / ((real)1 + exp(-x)); }

// Macros, so that only the chosen one costs compile time. Each keeps NaN, and the GELUs avoid the
// cancellation in 1 + erf and 1 + tanh.
#define activate_relu(x) (x < (real)0 ? (lanes)0 : x)
#define activate_gelu(x) gated(x, CONSTANT(0.5) * erfc(x * CONSTANT(-0.70710678118654752)))
#define activate_gelu_tanh(x) \
  gated(x, sigmoid(x*(CONSTANT(1.5957691216057307) + CONSTANT(0.071354816272600249) * x * x)))
#define activate_silu(x) gated(x, sigmoid(x))
#endif

#ifdef QUICK_STRIPS
// Single instructions, which the vendor's part defines.
INLINE float quick_exp2(float x);
INLINE float quick_reciprocal(float x);
INLINE float positive_part(float x);
INLINE output_lanes round_pair(lanes x);

// The tensor cores stand idle during the activation, and 16 bits do not need the library's
// functions. Each of these is max(x, 0) - |x| tail(|x|), with tail's error below 1e-6, and below
// 5e-4 of tail.
INLINE float gelu_tail(float t) {
  // A minimax fit to the logarithm of erfc(t / sqrt 2) / 2, up to where that underflows.
  float power = fma(fma(3.79199202e-8f, t, -2.30722932e-6f), t, 5.9971077e-5f);
  power = fma(fma(fma(power, t, -0.000881192813f), t, 0.00824531262f), t, -0.0534193375f);
  return quick_exp2(fma(fma(fma(power, t, -0.458910415f), t, -1.1511292f), t, -1.0f));
}

INLINE lanes gelu_tails(lanes t) { return (lanes)(gelu_tail(t.x), gelu_tail(t.y)); }

// The unit for special functions sets the pace, so the two share a reciprocal.
INLINE lanes silu_tails(lanes t) {
  const lanes e = (lanes)(quick_exp2(-M_LOG2E_F * t.x), quick_exp2(-M_LOG2E_F * t.y));
  const lanes crossed = fma(e, e.yx, e);
  return crossed * quick_reciprocal(crossed.x + (1 + e.y));
}

INLINE lanes gelu_tanh_tails(lanes t) {
  return silu_tails(t * fma(0.0713548163f * t, t, (lanes)1.59576912f));
}

// A tail is 0 at its `end`, and Inf must not multiply it.
#define BY_TAILS(tails, end, v) fma(-fmin(fabs(v), end), tails(fmin(fabs(v), end)), quickly_relu(v))
#define quickly_none(v) (v)
#define quickly_relu(v) (lanes)(positive_part(v.x), positive_part(v.y))
#define quickly_gelu(v) BY_TAILS(gelu_tails, 14.0f, v)
#define quickly_gelu_tanh(v) BY_TAILS(gelu_tanh_tails, 14.0f, v)
#define quickly_silu(v) BY_TAILS(silu_tails, 128.0f, v)
#endif

// ---- The operands. A run has up to `count` elements of one row. ----

// C, or a matrix beside it.
typedef struct {
  __global output_t* first;
  long row_stride, col_stride;
} LikeC;

#define BESIDE(view)                                              \
  {                                                               \
    EXTRA_AT(output_t, view, entry, row, col), (view).row_stride, \
        C_ALIGNED ? 1 : (view).col_stride                         \
  }

// One matrix of C and of the rest, from some element on, and the scalars.
typedef struct {
  __global output_t* c;
  const __global bias_t* bias;
  long c_row_stride, c_col_stride, bias_row_stride, bias_col_stride;
  long conjugate_bias;  // Mesa 26 keeps a struct in memory if its initialiser must zero a gap.
  Scalar alpha, beta;
#if HAS_SCALES
  const __global float *a_scales, *b_scales;
  long a_scale_stride, b_scale_stride;
#endif
#if HAS_BESIDE
  LikeC gate, residual, pre_activation;
#endif
} Epilogue;

INLINE Epilogue epilogue_at(const Problem* problem, __global output_t* c,
                            const __global bias_t* bias, long entry, long row, long col) {
  Epilogue epilogue = {
    c + LOCATE(problem->c, entry, row, col),
    HAS_BIAS ? bias + LOCATE(problem->bias, entry, row, col) : bias,
    problem->c.row_stride,
    C_ALIGNED ? PARTS : problem->c.col_stride,
    problem->bias.row_stride,
    problem->bias.col_stride,
    problem->bias.conjugate != 0,
    problem->alpha,
    problem->beta,
#if HAS_SCALES
    EXTRA_AT(const float, problem->a_scales, entry, row, 0),
    EXTRA_AT(const float, problem->b_scales, entry, 0, col),
    problem->a_scales.row_stride,
    problem->b_scales.col_stride,
#endif
#if HAS_BESIDE
    BESIDE(problem->gate),
    BESIDE(problem->residual),
    BESIDE(problem->pre_activation),
#endif
  };
#if LISTED
  const __global ListEntry* own = entry_of(bias, problem->bias.offset, entry);
  epilogue.c += own->offsets[2];
  epilogue.alpha.re = own->alpha.re, epilogue.alpha.im = own->alpha.im;
  epilogue.beta.re = own->beta.re, epilogue.beta.im = own->beta.im;
#endif
  return epilogue;
}

// Reading and widening are apart, so that a kernel can work while the bias is on its way.
INLINE bias_lanes load_bias(const Epilogue* epilogue, long row, int col, int count) {
  const long at = row * epilogue->bias_row_stride + col * epilogue->bias_col_stride;
  return read_bias(epilogue->bias + at, epilogue->bias_col_stride, HAS_BIAS ? count : 0);
}

INLINE lanes bias_value(const Epilogue* epilogue, bias_lanes stored) {
  return conjugate_if(epilogue->conjugate_bias, widen_bias(stored));
}

INLINE __global output_t* c_at(const Epilogue* epilogue, long row, int col) {
  return epilogue->c + row * epilogue->c_row_stride + col * epilogue->c_col_stride;
}

// With C_ALIGNED, these four move a whole run whatever the `count`.
INLINE output_lanes load_like_c(const __global output_t* from, long step, int count) {
  return C_ALIGNED ? *ALIGNED(const __global, output_lanes, from) : read_output(from, step, count);
}

INLINE void store_like_c(__global output_t* to, long step, int count, output_lanes result) {
  if (C_ALIGNED) {
    *ALIGNED(__global, output_lanes, to) = result;
  } else {
    write_output(to, step, count, result);
  }
}

INLINE output_lanes load_c(const Epilogue* epilogue, long row, int col, int count) {
  return load_like_c(c_at(epilogue, row, col), epilogue->c_col_stride, count);
}

INLINE void store_c(const Epilogue* epilogue, long row, int col, int count, output_lanes result) {
  store_like_c(c_at(epilogue, row, col), epilogue->c_col_stride, count, result);
}

#define PLACE_IN(matrix, row, col) \
  ((matrix).first + (row) * (matrix).row_stride + (col) * (matrix).col_stride)
#define READ_BESIDE(matrix) \
  widen_output(load_like_c(PLACE_IN(matrix, row, col), (matrix).col_stride, count))

// The sums, times the scales of their row of A and their columns of B.
INLINE lanes scaled(const Epilogue* epilogue, long row, int col, int count, lanes sums) {
#if HAS_SCALES
  if (A_LINE_SCALES)
    sums *= epilogue->a_scales[A_LINE_SCALES == 2 ? row * epilogue->a_scale_stride : 0];
  if (B_LINE_SCALES == 1) sums *= *epilogue->b_scales;
  if (B_LINE_SCALES == 2)
    sums *= read_scales(epilogue->b_scales + col * epilogue->b_scale_stride,
                        epilogue->b_scale_stride, count);
#endif
  return sums;
}

// ---- The stages ----

// How a kernel goes through them. Run by run, the sums are added last, to the bias and C. Tensor
// cores take a whole strip through each stage, with no registers to spare for a second value beside
// each sum, so there the sums come first. The two orders round differently.
typedef enum { BY_RUNS, BY_STRIPS } Pace;

INLINE lanes before_c(Pace pace, const Epilogue* epilogue, lanes sums, lanes bias) {
  return pace == BY_STRIPS ? scale_add(epilogue->alpha, sums, bias) : bias;
}

// Whether before_c would leave a strip's sums as they are.
INLINE bool can_skip_before_c(const Epilogue* epilogue) {
  return !HAS_BIAS && epilogue->alpha.re == 1 && is_real(epilogue->alpha);
}

// beta = 0 must not read C: it may hold NaN.
INLINE bool reads_c(const Epilogue* epilogue) { return !is_zero(epilogue->beta); }

INLINE lanes with_c(const Epilogue* epilogue, lanes x, output_lanes old) {
  return scale_add(epilogue->beta, widen_output(old), x);
}

INLINE output_lanes rounded(Pace pace, lanes x) {
#ifdef QUICK_STRIPS
  if (pace == BY_STRIPS) return round_pair(x);
#endif
  return JOIN(narrow_, OUTPUT)(x);
}

INLINE lanes activated(Pace pace, lanes x) {
#ifdef QUICK_STRIPS
  if (pace == BY_STRIPS) return JOIN(quickly_, ACTIVATION)(x);
#endif
  return JOIN(activate_, ACTIVATION)(x);
}

// For BY_RUNS; strips take each of these steps as a whole. Most wait for the `last` part of k.
INLINE lanes after_c(const Epilogue* epilogue, long row, int col, int count, lanes sums, lanes x,
                     bool last) {
  x = scale_add(epilogue->alpha, scaled(epilogue, row, col, count, sums), x);
  if (!last) return x;
#if HAS_PRE_ACTIVATION
  store_like_c(PLACE_IN(epilogue->pre_activation, row, col), epilogue->pre_activation.col_stride,
               count, rounded(BY_RUNS, x));
#endif
  x = activated(BY_RUNS, x);
#if HAS_GATE
  x *= READ_BESIDE(epilogue->gate);
#endif
#if HAS_RESIDUAL
  x += READ_BESIDE(epilogue->residual);
#endif
  return x;
}

// ---- Run by run ----

// All stages but the rounding. If C collects the parts of k, the bias waits for the `last`.
INLINE lanes finish_run(const Epilogue* epilogue, long row, int col, int count, lanes sums,
                        bool last) {
  lanes bias = 0;
  if (HAS_BIAS && last) bias = bias_value(epilogue, load_bias(epilogue, row, col, count));
  lanes x = before_c(BY_RUNS, epilogue, sums, bias);
  if (reads_c(epilogue)) x = with_c(epilogue, x, load_c(epilogue, row, col, count));
  return after_c(epilogue, row, col, count, sums, x, last);
}

INLINE void store_run(const Epilogue* epilogue, long row, int col, int count, lanes x) {
  store_c(epilogue, row, col, count, rounded(BY_RUNS, x));
}

INLINE void write_run(const Epilogue* epilogue, long row, int col, int count, lanes sums,
                      bool last) {
  store_run(epilogue, row, col, count, finish_run(epilogue, row, col, count, sums, last));
}

// Once C holds a part of k, the next is added to that.
INLINE void continue_from_c(Epilogue* epilogue) { epilogue->beta.re = 1, epilogue->beta.im = 0; }

// ---- Where a job's sums go ----
//
// destination_at  from the element (row, col) of the job's tile on; col is a multiple of RUN
// deliver_run     takes the job's complete sums of a run that starts inside C

#if !SPLIT_K
typedef Epilogue Destination;

INLINE Destination destination_at(const Problem* problem, __global output_t* c,
                                  const __global bias_t* bias, __global uint* scratch,
                                  const Job* job, int row, int col) {
  return epilogue_at(problem, c, bias, job->entry, job->row + row, job->col + col);
}

INLINE void deliver_run(const Destination* to, long row, int col, int count, lanes sums) {
  write_run(to, row, col, count, sums, true);
}
#else
// Each job of a cut tile has its own tile of partial sums in the scratch, with rows that are padded
// to whole runs. They go through the stages when add_spans.cl has added them up.
typedef struct {
  __global real* first;
  long pitch;
#if STREAM_K
  long is_whole;
  Epilogue epilogue;
#endif
} Destination;

INLINE Destination destination_at(const Problem* problem, __global output_t* c,
                                  const __global bias_t* bias, __global uint* scratch,
                                  const Job* job, int row, int col) {
  const long slot = job->span * cut_tiles(problem) + job->cut;
  Destination to;
  to.first = (__global real*)scratch + LOCATE(problem->partials, slot, row, col);
  to.pitch = problem->partials.row_stride;
#if STREAM_K
  to.is_whole = !is_cut(job);
  to.epilogue = epilogue_at(problem, c, bias, job->entry, job->row + row, job->col + col);
#endif
  return to;
}

INLINE __global lanes* partial_sums_at(const Destination* to, long row, int col) {
  return ALIGNED(__global, lanes, to->first + row * to->pitch + col * PARTS);
}

INLINE void deliver_run(const Destination* to, long row, int col, int count, lanes sums) {
#if STREAM_K
  if (to->is_whole) {
    write_run(&to->epilogue, row, col, count, sums, true);
    return;
  }
#endif
  // A sum that is stored as it is must have a register next to its neighbours'. NVIDIA's are then
  // in the same bank as their factors.
  *partial_sums_at(to, row, col) = sums + (real)0;
}
#endif
