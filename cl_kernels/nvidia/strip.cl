// The epilogue for tensor cores. They leave a warp with strips of C: 16 rows of STRIP reals, in
// blocks of 8 columns. A lane holds a pair of reals in the upper half of each block, and the pair 8
// rows below; in its array of sums, pair p is in block p / 2 and half p % 2. For complex types a
// pair is one element.

#define PAIRS (STRIP / 4)

// A strip as one lane sees it: from its first pair on.
typedef struct {
  Target target;
  int rows, cols;  // up to the edges of C; either may be 0 or less
} Strip;

// Where this lane's first pair lies in the tile, given where its strip does. `col` counts reals.
INLINE int lane_row(int row) { return row + lane_id() / 4; }
INLINE int lane_col(int col) { return col / PARTS + lane_id() % 4 * RUN; }

INLINE Strip strip_at(const Problem* problem, __global output_t* c, const __global bias_t* bias,
                      Tile tile, int row, int col) {
  row = lane_row(row), col = lane_col(col);
  const Strip strip = {target_at(problem, c, bias, tile.entry, tile.row + row, tile.col + col),
                       tile.rows - row, tile.cols - col};
  return strip;
}

INLINE int row_of(int pair) { return pair % 2 * 8; }
INLINE int col_of(int pair) { return pair / 2 * (8 / PARTS); }
INLINE lanes get_pair(const real* sums, int pair) {
  return (lanes)(sums[2 * pair], sums[2 * pair + 1]);
}

INLINE void set_pair(real* sums, int pair, lanes x) {
  sums[2 * pair] = x.x;
  sums[2 * pair + 1] = x.y;
}

// How many of the pair's elements are inside C: 0 or less for none, RUN or more for all.
INLINE int inside(const Strip* strip, int pair) {
  return row_of(pair) < strip->rows ? strip->cols - col_of(pair) : 0;
}

// A lane's share of the bias: its two rows', or one pair from each 64 columns.
#define BIAS_PAIRS (STRIP > 128 ? STRIP / 64 : 2)
typedef struct {
  bias_lanes pairs[BIAS_PAIRS];
} Bias;

INLINE bool is_per_row(const Target* target) { return target->bias_col_stride == 0; }

INLINE Bias fetch_bias(const Strip* strip) {
  const Target* target = &strip->target;
  Bias bias;
  EACH (i, BIAS_PAIRS) {
    const int row = is_per_row(target) ? row_of(i) : 0;
    const int col = is_per_row(target) ? 0 : (32 * i + lane_id() / 4 * 4) * RUN;
    const int count = !is_per_row(target) ? strip->cols - col : row < strip->rows ? RUN : 0;
    const long at = row * target->bias_row_stride + col * target->bias_col_stride;
    bias.pairs[i] = read_bias(target->bias + at, target->bias_col_stride, HAS_BIAS ? count : 0);
  }
  return bias;
}

INLINE void scale_and_add_bias(const Target* target, const Bias* bias, real* sums) {
  lanes wide[BIAS_PAIRS];
  EACH (i, BIAS_PAIRS) wide[i] = conjugate_if(target->conjugate_bias, widen_bias(bias->pairs[i]));
  if (!HAS_BIAS && target->alpha.re == 1 && is_real(target->alpha)) return;
  if (!HAS_BIAS || is_per_row(target)) {
    EACH (p, PAIRS) set_pair(sums, p, scale_add(target->alpha, get_pair(sums, p), wide[p % 2]));
    return;
  }
  EACH (block, PAIRS / 2) {
    const int holder = block % 8 * 4 + lane_id() % 4;
    const lanes x =
        (lanes)(from_lane(wide[block / 8].x, holder), from_lane(wide[block / 8].y, holder));
    EACH (h, 2) {
      const int p = 2 * block + h;
      set_pair(sums, p, scale_add(target->alpha, get_pair(sums, p), x));
    }
  }
}

INLINE void add_old_pair(const Target* target, real* sums, int pair, output_lanes old) {
  set_pair(sums, pair, scale_add(target->beta, widen_output(old), get_pair(sums, pair)));
}

// So many pieces of the old C are read before the first is needed.
#define READ_AHEAD(pieces) ((pieces) % 16 == 0 ? 16 : (pieces) % 8 == 0 ? 8 : (pieces))

#if SHORT_OUTPUT && C_ALIGNED
// A row of a block is only half of the 32 bytes that memory moves at a time. So C moves in quads:
// neighbouring lanes trade pairs, until one has four columns of a block and the other of the next.
#define QUADS (PAIRS / 2)

// A quad stands for this pair and the one in the next block.
INLINE int pair_of_quad(int quad) { return quad / 2 * 4 + quad % 2; }
INLINE int col_of_quad(int quad) {
  return col_of(pair_of_quad(quad)) + (lane_id() % 2 ? 8 - RUN : 0);
}

INLINE bool has_quad(const Strip* strip, int quad) {
  return row_of(quad) < strip->rows && col_of_quad(quad) < strip->cols;
}

INLINE __global uint2* quad_at(const Strip* strip, int quad) {
  return (__global uint2*)c_at(&strip->target, row_of(quad), col_of_quad(quad));
}

// Turns two pairs into a quad, and back.
INLINE uint2 traded(uint2 words) {
  const bool odd = lane_id() % 2;
  const uint taken = word_from_lane(odd ? words.x : words.y, lane_id() ^ 1);
  return odd ? (uint2)(taken, words.y) : (uint2)(words.x, taken);
}

INLINE void add_old_c(const Strip* strip, real* sums) {
  EACH (turn, QUADS / READ_AHEAD(QUADS)) {
    const int first = turn * READ_AHEAD(QUADS);
    uint2 old[READ_AHEAD(QUADS)];
    EACH (i, READ_AHEAD(QUADS))
      old[i] = has_quad(strip, first + i) ? *quad_at(strip, first + i) : (uint2)0;
    EACH (i, READ_AHEAD(QUADS)) {
      const uint2 own = traded(old[i]);
      add_old_pair(&strip->target, sums, pair_of_quad(first + i), as_ushort2(own.x));
      add_old_pair(&strip->target, sums, pair_of_quad(first + i) + 2, as_ushort2(own.y));
    }
  }
}
#else
INLINE void add_old_c(const Strip* strip, real* sums) {
  const Target* target = &strip->target;
  EACH (turn, PAIRS / READ_AHEAD(PAIRS)) {
    const int first = turn * READ_AHEAD(PAIRS);
    output_lanes old[READ_AHEAD(PAIRS)];
    EACH (i, READ_AHEAD(PAIRS)) {
      const int count = inside(strip, first + i);
      const __global output_t* c = c_at(target, row_of(first + i), col_of(first + i));
      old[i] = !C_ALIGNED  ? read_output(c, target->c_col_stride, count)
               : count > 0 ? *(const __global output_lanes*)c
                           : (output_lanes)0;
    }
    EACH (i, READ_AHEAD(PAIRS)) add_old_pair(target, sums, first + i, old[i]);
  }
}
#endif

// All but the activation. The whole warp must call it.
INLINE void finish_strip(const Strip* strip, const Bias* bias, real* sums) {
  scale_and_add_bias(&strip->target, bias, sums);
  // beta = 0 must not read C: it may hold NaN.
  if (!is_zero(strip->target.beta)) add_old_c(strip, sums);
}

// The tensor cores stand idle during the activation, and 16 bits do not need the library's
// functions. Each of these is max(x, 0) - |x| tail(|x|), with tail's error below 1e-6, and below
// 5e-4 of tail.
#if SHORT_OUTPUT
INLINE float gelu_tail(float t) {
  // A minimax fit to the logarithm of erfc(t / sqrt 2) / 2, up to where that underflows.
  float power = fma(fma(3.79199202e-8f, t, -2.30722932e-6f), t, 5.9971077e-5f);
  power = fma(fma(fma(power, t, -0.000881192813f), t, 0.00824531262f), t, -0.0534193375f);
  return quick_exp2(fma(fma(fma(power, t, -0.458910415f), t, -1.1511292f), t, -1.0f));
}

INLINE float silu_tail(float t) { return quick_reciprocal(1 + quick_exp2(M_LOG2E_F * t)); }
INLINE float gelu_tanh_tail(float t) {
  return silu_tail(t * fma(0.0713548163f * t, t, 1.59576912f));
}

// A tail is 0 at its `end`, and Inf must not multiply it.
#define BY_TAIL(tail, end, x) fma(-fmin(fabs(x), end), tail(fmin(fabs(x), end)), positive_part(x))
#define BY_TAILS(tail, end, v) (lanes)(BY_TAIL(tail, end, v.x), BY_TAIL(tail, end, v.y))
#define quickly_none(v) (v)
#define quickly_relu(v) (lanes)(positive_part(v.x), positive_part(v.y))
#define quickly_gelu(v) BY_TAILS(gelu_tail, 14.0f, v)
#define quickly_gelu_tanh(v) BY_TAILS(gelu_tanh_tail, 14.0f, v)
#define quickly_silu(v) BY_TAILS(silu_tail, 128.0f, v)
#define ACTIVATE JOIN(quickly_, ACTIVATION)
#else
#define ACTIVATE JOIN(activate_, ACTIVATION)
#endif

INLINE output_lanes result_of(const real* sums, int pair) {
  const lanes x = get_pair(sums, pair);
  return round_pair(ACTIVATE(x));
}

INLINE void store_strip(const Strip* strip, const real* sums) {
#if SHORT_OUTPUT && C_ALIGNED
  EACH (quad, QUADS) {
    const int p = pair_of_quad(quad);
    const uint2 words =
        traded((uint2)(as_uint(result_of(sums, p)), as_uint(result_of(sums, p + 2))));
    if (has_quad(strip, quad)) *quad_at(strip, quad) = words;
  }
#else
  EACH (p, PAIRS) {
    const output_lanes result = result_of(sums, p);
    __global output_t* c = c_at(&strip->target, row_of(p), col_of(p));
    if (!C_ALIGNED) {
      write_output(c, strip->target.c_col_stride, inside(strip, p), result);
    } else if (inside(strip, p) > 0) {
      *(__global output_lanes*)c = result;
    }
  }
#endif
}

#if SPLIT_K
INLINE void store_partial_strip(const Problem* problem, __global uint* scratch, Tile tile, int row,
                                int col, const real* sums) {
  row = lane_row(row), col = lane_col(col);
  const Outlet outlet =
      outlet_at(problem, 0, 0, scratch, tile.span, tile.entry, tile.row + row, tile.col + col);
  EACH (p, PAIRS) {
    if (row + row_of(p) < tile.rows && col + col_of(p) < tile.cols)
      deliver_run(&outlet, row_of(p), col_of(p), RUN, get_pair(sums, p));
  }
}
#endif
