// Takes the tensor cores' sums through the stages of epilogue.cl. They leave a warp with strips of
// C: 16 rows of STRIP reals, in blocks of 8 columns. A lane holds a pair of reals in the upper half
// of each block, and the pair 8 rows below; in its array of sums, pair p is in block p / 2 and half
// p % 2. A pair is a run, and for complex types one element.
//
// C_TURNED  whether C consists of whole, aligned runs that go down its columns

// From one block to the next, in reals. It is more than 8 where warps take blocks in turn.
#ifndef BLOCK_SPACING
#define BLOCK_SPACING 8
#endif

#define PAIRS (STRIP / 4)

// A strip as one lane sees it: from its first pair on.
typedef struct {
  Epilogue epilogue;
  int rows, cols;  // up to the edges of C; either may be 0 or less
} Strip;

// Where this lane's first pair lies in the tile, given where its strip does. `col` counts reals.
INLINE int lane_row(int row) { return row + lane_id() / 4; }
INLINE int lane_col(int col) { return col / PARTS + lane_id() % 4 * RUN; }

INLINE Strip strip_at(const Problem* problem, __global output_t* c, const __global bias_t* bias,
                      Job job, int row, int col) {
  row = lane_row(row), col = lane_col(col);
  const Strip strip = {epilogue_at(problem, c, bias, job.entry, job.row + row, job.col + col),
                       job.rows - row, job.cols - col};
  return strip;
}

INLINE int row_of(int pair) { return pair % 2 * 8; }
INLINE int col_of(int pair) { return pair / 2 * (BLOCK_SPACING / PARTS); }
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

// A lane's share of the bias: its two rows', or one pair from each 64 columns. So too of the
// scales.
#define BIAS_PAIRS (STRIP > 128 ? (STRIP + 63) / 64 : 2)
typedef struct {
  bias_lanes pairs[BIAS_PAIRS];
#if HAS_SCALES
  float of_rows[2];
  lanes of_cols[BIAS_PAIRS];
#endif
} Bias;

INLINE int col_of_share(int i) { return col_of(16 * i + lane_id() / 4 * 2); }

// The pair for a block of columns, from the lane that has fetched it.
INLINE lanes pair_for(const lanes* shares, int block) {
  const int holder = block % 8 * 4 + lane_id() % 4;
  return (lanes)(from_lane(shares[block / 8].x, holder), from_lane(shares[block / 8].y, holder));
}

INLINE bool is_per_row(const Epilogue* epilogue) { return epilogue->bias_col_stride == 0; }

INLINE Bias fetch_bias(const Strip* strip) {
  const bool per_row = is_per_row(&strip->epilogue);
  Bias bias;
  EACH (i, BIAS_PAIRS) {
    const int row = per_row ? row_of(i) : 0;
    const int col = per_row ? 0 : col_of_share(i);
    const int count = !per_row ? strip->cols - col : row < strip->rows ? RUN : 0;
    bias.pairs[i] = load_bias(&strip->epilogue, row, col, count);
  }
#if HAS_SCALES
  const Epilogue* from = &strip->epilogue;
  EACH (h, 2) {
    if (A_LINE_SCALES == 1) bias.of_rows[h] = *from->a_scales;
    if (A_LINE_SCALES == 2)
      bias.of_rows[h] =
          row_of(h) < strip->rows ? from->a_scales[row_of(h) * from->a_scale_stride] : 0;
  }
  EACH (i, BIAS_PAIRS) {
    if (B_LINE_SCALES == 1) bias.of_cols[i] = *from->b_scales;
    if (B_LINE_SCALES == 2)
      bias.of_cols[i] = read_scales(from->b_scales + col_of_share(i) * from->b_scale_stride,
                                    from->b_scale_stride, strip->cols - col_of_share(i));
  }
#endif
  return bias;
}

INLINE void scale_sums(const Bias* bias, real* sums) {
#if HAS_SCALES
  EACH (block, PAIRS / 2) {
    const lanes of_cols = B_LINE_SCALES == 2 ? pair_for(bias->of_cols, block)
                          : B_LINE_SCALES    ? (lanes)bias->of_cols[0].x
                                             : (lanes)1;
    EACH (h, 2)
      set_pair(sums, 2 * block + h,
               get_pair(sums, 2 * block + h) * (A_LINE_SCALES ? bias->of_rows[h] : 1) * of_cols);
  }
#endif
}

INLINE void give_bias(const Epilogue* epilogue, real* sums, int pair, lanes bias) {
  set_pair(sums, pair, before_c(BY_STRIPS, epilogue, get_pair(sums, pair), bias));
}

INLINE void spread_bias(const Epilogue* epilogue, const Bias* bias, real* sums) {
  lanes wide[BIAS_PAIRS];
  EACH (i, BIAS_PAIRS) wide[i] = bias_value(epilogue, bias->pairs[i]);
  if (can_skip_before_c(epilogue)) return;
  if (!HAS_BIAS || is_per_row(epilogue)) {
    EACH (p, PAIRS) give_bias(epilogue, sums, p, wide[p % 2]);
    return;
  }
  EACH (block, PAIRS / 2) {
    const lanes x = pair_for(wide, block);
    EACH (h, 2) give_bias(epilogue, sums, 2 * block + h, x);
  }
}

// What a matrix that is read does to the sums. The first after the activation brings that about,
// while its own pieces are on their way.
typedef enum { OLD_C, GATE, RESIDUAL } Role;

INLINE void prepare_for(Role role, real* sums, int pair) {
  if (role == (HAS_GATE ? GATE : RESIDUAL))
    set_pair(sums, pair, activated(BY_STRIPS, get_pair(sums, pair)));
}

INLINE void combine(Role role, const Epilogue* epilogue, real* sums, int pair, output_lanes read) {
  const lanes x = get_pair(sums, pair);
  set_pair(sums, pair,
           role == OLD_C  ? with_c(epilogue, x, read)
           : role == GATE ? x * widen_output(read)
                          : x + widen_output(read));
}

// A pair that is about to leave. Unless it `is_final`, the activation is still to come.
INLINE output_lanes pair_to_store(const real* sums, int pair, bool is_final) {
  const lanes x = get_pair(sums, pair);
  return rounded(BY_STRIPS, is_final ? x : activated(BY_STRIPS, x));
}

// So many pieces of a matrix are read before the first is needed.
#define READ_AHEAD(pieces)                              \
  ((pieces) % 32 == 0 && STRIPS == 1 && HAS_BESIDE ? 32 \
   : (pieces) % 16 == 0 && STRIPS * STRIP <= 256   ? 16 \
   : (pieces) % 8 == 0                             ? 8  \
   : (pieces) % 4 == 0                             ? 4  \
                                                   : 2)

#define BY_QUADS (SHORT_OUTPUT && (C_ALIGNED || C_TURNED))

#if BY_QUADS
// A row of a block is only half of the 32 bytes that memory moves at a time. So C moves in quads:
// neighbouring lanes trade pairs, until one has four columns of a block and the other of the next.
// If C is turned, each half of a block is transposed first, and a quad is four rows of one half.
#define QUADS (PAIRS / 2)

INLINE int pair_of_quad(int quad, int second) {
  return C_TURNED ? 2 * quad + second : quad / 2 * 4 + quad % 2 + 2 * second;
}

INLINE int row_of_quad(int quad) {
  return C_TURNED ? lane_id() % 4 * 2 + lane_id() % 2 * 6 - lane_id() / 4 : row_of(quad);
}

INLINE int col_of_quad(int quad) {
  return col_of(pair_of_quad(quad, 0)) +
         (C_TURNED ? lane_id() / 4 - lane_id() % 4 * 2 : lane_id() % 2 * 6);
}

INLINE bool has_quad(const Strip* strip, int quad) {
  return row_of_quad(quad) < strip->rows && col_of_quad(quad) < strip->cols;
}

INLINE __global uint2* quad_at(LikeC matrix, int quad) {
  return (__global uint2*)PLACE_IN(matrix, row_of_quad(quad), col_of_quad(quad));
}

INLINE uint2 turned(uint2 words) {
  return C_TURNED ? (uint2)(transposed_matrix(words.x), transposed_matrix(words.y)) : words;
}

// Turns two pairs into a quad, and back.
INLINE uint2 traded(uint2 words) {
  const bool odd = lane_id() % 2;
  const uint taken = word_from_lane(odd ? words.x : words.y, lane_id() ^ 1);
  return odd ? (uint2)(taken, words.y) : (uint2)(words.x, taken);
}

INLINE void gather(Role role, LikeC matrix, const Strip* strip, real* sums) {
  EACH (turn, QUADS / READ_AHEAD(QUADS)) {
    const int first = turn * READ_AHEAD(QUADS);
    uint2 read[READ_AHEAD(QUADS)];
    EACH (i, READ_AHEAD(QUADS))
      read[i] = has_quad(strip, first + i) ? *quad_at(matrix, first + i) : (uint2)0;
    EACH (i, READ_AHEAD(QUADS))
      EACH (h, 2) prepare_for(role, sums, pair_of_quad(first + i, h));
    EACH (i, READ_AHEAD(QUADS)) {
      const uint2 own = turned(traded(read[i]));
      EACH (h, 2)
        combine(role, &strip->epilogue, sums, pair_of_quad(first + i, h), as_ushort2(own[h]));
    }
  }
}

INLINE void scatter(LikeC matrix, const Strip* strip, const real* sums, bool is_final) {
  EACH (quad, QUADS) {
    uint2 words;
    EACH (h, 2) words[h] = as_uint(pair_to_store(sums, pair_of_quad(quad, h), is_final));
    words = traded(turned(words));
    if (has_quad(strip, quad)) *quad_at(matrix, quad) = words;
  }
}
#else
// Whether load_like_c and store_like_c may be given the pair.
INLINE bool can_move(const Strip* strip, int pair) { return !C_ALIGNED || inside(strip, pair) > 0; }

INLINE void gather(Role role, LikeC matrix, const Strip* strip, real* sums) {
  EACH (turn, PAIRS / READ_AHEAD(PAIRS)) {
    const int first = turn * READ_AHEAD(PAIRS);
    output_lanes read[READ_AHEAD(PAIRS)];
    EACH (i, READ_AHEAD(PAIRS)) {
      const int p = first + i;
      read[i] = can_move(strip, p) ? load_like_c(PLACE_IN(matrix, row_of(p), col_of(p)),
                                                 matrix.col_stride, inside(strip, p))
                                   : (output_lanes)0;
    }
    EACH (i, READ_AHEAD(PAIRS)) prepare_for(role, sums, first + i);
    EACH (i, READ_AHEAD(PAIRS)) combine(role, &strip->epilogue, sums, first + i, read[i]);
  }
}

INLINE void scatter(LikeC matrix, const Strip* strip, const real* sums, bool is_final) {
  EACH (p, PAIRS) {
    const output_lanes result = pair_to_store(sums, p, is_final);
    if (can_move(strip, p))
      store_like_c(PLACE_IN(matrix, row_of(p), col_of(p)), matrix.col_stride, inside(strip, p),
                   result);
  }
}
#endif

INLINE LikeC c_of(const Strip* strip) {
  return (LikeC){strip->epilogue.c, strip->epilogue.c_row_stride, strip->epilogue.c_col_stride};
}

#ifndef BESIDE_IN_RING
#define BESIDE_IN_RING 0
#endif

// All that reads memory, in place, but for what wgmma_beside.cl does. The whole warp must call it.
INLINE void start_epilogue(const Strip* strip, const Bias* bias, real* sums) {
  scale_sums(bias, sums);
  spread_bias(&strip->epilogue, bias, sums);
  if (reads_c(&strip->epilogue)) gather(OLD_C, c_of(strip), strip, sums);
#if HAS_BESIDE
  if (HAS_PRE_ACTIVATION) scatter(strip->epilogue.pre_activation, strip, sums, true);
  if (HAS_GATE > BESIDE_IN_RING) gather(GATE, strip->epilogue.gate, strip, sums);
  if (HAS_RESIDUAL > BESIDE_IN_RING) gather(RESIDUAL, strip->epilogue.residual, strip, sums);
#endif
}

// The rest, for one pair or for all.
INLINE output_lanes result_of(const real* sums, int pair) {
  return pair_to_store(sums, pair, HAS_GATE | HAS_RESIDUAL);
}

INLINE void store_strip(const Strip* strip, const real* sums) {
  scatter(c_of(strip), strip, sums, HAS_GATE | HAS_RESIDUAL);
}
