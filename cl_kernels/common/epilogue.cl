// From sums to C = activation(alpha * sums + beta * C + bias).
//
// HAS_BIAS, BIAS, BIAS_PARTS  whether there is a bias, and how it is stored
// ACTIVATION                  none, relu, gelu, gelu_tanh or silu; for integers, none or relu
// C_ALIGNED                   whether all of C consists of whole, aligned runs

DEFINE_OPERAND(bias, BIAS, BIAS_PARTS)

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

// One matrix of C, from some element on, and what is to be done to it.
typedef struct {
  __global output_t* c;
  const __global bias_t* bias;
  long c_row_stride, c_col_stride, bias_row_stride, bias_col_stride;
  bool conjugate_bias;
  Scalar alpha, beta;
} Target;

INLINE Target target_at(const Problem* problem, __global output_t* c, const __global bias_t* bias,
                        long entry, long row, long col) {
  const Target target = {c + LOCATE(problem->c, entry, row, col),
                         HAS_BIAS ? bias + LOCATE(problem->bias, entry, row, col) : bias,
                         problem->c.row_stride,
                         C_ALIGNED ? PARTS : problem->c.col_stride,
                         problem->bias.row_stride,
                         problem->bias.col_stride,
                         problem->bias.conjugate != 0,
                         problem->alpha,
                         problem->beta};
  return target;
}

INLINE __global output_t* c_at(const Target* target, long row, int col) {
  return target->c + row * target->c_row_stride + col * target->c_col_stride;
}

// The new value of up to `count` elements of one row. Bias and activation wait for the `last` part
// of k.
INLINE lanes finish_run(const Target* target, long row, int col, int count, lanes sums, bool last) {
  lanes x = 0;
  if (HAS_BIAS && last) {
    const long at = row * target->bias_row_stride + col * target->bias_col_stride;
    x = widen_bias(read_bias(target->bias + at, target->bias_col_stride, count));
    x = conjugate_if(target->conjugate_bias, x);
  }
  // beta = 0 must not read C: it may hold NaN.
  if (!is_zero(target->beta)) {
    const __global output_t* c = c_at(target, row, col);
    const output_lanes old =
        C_ALIGNED ? *(const __global output_lanes*)c : read_output(c, target->c_col_stride, count);
    x = scale_add(target->beta, widen_output(old), x);
  }
  x = scale_add(target->alpha, sums, x);
  return last ? JOIN(activate_, ACTIVATION)(x) : x;
}

INLINE void store_run(const Target* target, long row, int col, int count, lanes x) {
  const output_lanes stored = JOIN(narrow_, OUTPUT)(x);
  if (C_ALIGNED) {
    *(__global output_lanes*)c_at(target, row, col) = stored;
  } else {
    write_output(c_at(target, row, col), target->c_col_stride, count, stored);
  }
}

INLINE void write_run(const Target* target, long row, int col, int count, lanes sums, bool last) {
  store_run(target, row, col, count, finish_run(target, row, col, count, sums, last));
}
