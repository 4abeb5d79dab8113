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

// A lane's share of the bias: its two rows', or one pair from each 64 columns.
#define BIAS_PAIRS (STRIP > 128 ? (STRIP + 63) / 64 : 2)
typedef struct {
  bias_lanes pairs[BIAS_PAIRS];
} Bias;

INLINE bool is_per_row(const Epilogue* epilogue) { return epilogue->bias_col_stride == 0; }

INLINE Bias fetch_bias(const Strip* strip) {
  const bool per_row = is_per_row(&strip->epilogue);
  Bias bias;
  EACH (i, BIAS_PAIRS) {
    const int row = per_row ? row_of(i) : 0;
    const int col = per_row ? 0 : col_of(16 * i + lane_id() / 4 * 2);
    const int count = !per_row ? strip->cols - col : row < strip->rows ? RUN : 0;
    bias.pairs[i] = load_bias(&strip->epilogue, row, col, count);
  }
  return bias;
}

INLINE void give_bias(const Epilogue* epilogue, real* sums, int pair, lanes bias) {
  set_pair(sums, pair, before_c(BY_STRIPS, epilogue, get_pair(sums, pair), bias));
}

// Brings each pair its bias, from the lane that has fetched it.
INLINE void spread_bias(const Epilogue* epilogue, const Bias* bias, real* sums) {
  lanes wide[BIAS_PAIRS];
  EACH (i, BIAS_PAIRS) wide[i] = bias_value(epilogue, bias->pairs[i]);
  if (can_skip_before_c(epilogue)) return;
  if (!HAS_BIAS || is_per_row(epilogue)) {
    EACH (p, PAIRS) give_bias(epilogue, sums, p, wide[p % 2]);
    return;
  }
  EACH (block, PAIRS / 2) {
    const int holder = block % 8 * 4 + lane_id() % 4;
    const lanes x =
        (lanes)(from_lane(wide[block / 8].x, holder), from_lane(wide[block / 8].y, holder));
    EACH (h, 2) give_bias(epilogue, sums, 2 * block + h, x);
  }
}

INLINE void give_old_c(const Epilogue* epilogue, real* sums, int pair, output_lanes old) {
  set_pair(sums, pair, with_c(epilogue, get_pair(sums, pair), old));
}

// So many pieces of the old C are read before the first is needed.
#define READ_AHEAD(pieces)                          \
  ((pieces) % 16 == 0 && STRIPS * STRIP <= 256 ? 16 \
   : (pieces) % 8 == 0                         ? 8  \
   : (pieces) % 4 == 0                         ? 4  \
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

INLINE __global uint2* quad_at(const Strip* strip, int quad) {
  return (__global uint2*)c_at(&strip->epilogue, row_of_quad(quad), col_of_quad(quad));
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

INLINE void gather_old_c(const Strip* strip, real* sums) {
  EACH (turn, QUADS / READ_AHEAD(QUADS)) {
    const int first = turn * READ_AHEAD(QUADS);
    uint2 old[READ_AHEAD(QUADS)];
    EACH (i, READ_AHEAD(QUADS))
      old[i] = has_quad(strip, first + i) ? *quad_at(strip, first + i) : (uint2)0;
    EACH (i, READ_AHEAD(QUADS)) {
      const uint2 own = turned(traded(old[i]));
      give_old_c(&strip->epilogue, sums, pair_of_quad(first + i, 0), as_ushort2(own.x));
      give_old_c(&strip->epilogue, sums, pair_of_quad(first + i, 1), as_ushort2(own.y));
    }
  }
}
#else
// Whether load_c and store_c may be given the pair.
INLINE bool can_move(const Strip* strip, int pair) { return !C_ALIGNED || inside(strip, pair) > 0; }

INLINE void gather_old_c(const Strip* strip, real* sums) {
  EACH (turn, PAIRS / READ_AHEAD(PAIRS)) {
    const int first = turn * READ_AHEAD(PAIRS);
    output_lanes old[READ_AHEAD(PAIRS)];
    EACH (i, READ_AHEAD(PAIRS)) {
      const int p = first + i;
      old[i] = can_move(strip, p) ? load_c(&strip->epilogue, row_of(p), col_of(p), inside(strip, p))
                                  : (output_lanes)0;
    }
    EACH (i, READ_AHEAD(PAIRS)) give_old_c(&strip->epilogue, sums, first + i, old[i]);
  }
}
#endif

// The first two stages, in place. The whole warp must call it.
INLINE void start_epilogue(const Strip* strip, const Bias* bias, real* sums) {
  if (HAS_SCALES)
    EACH (p, PAIRS)
      set_pair(sums, p,
               scaled(&strip->epilogue, row_of(p), col_of(p), inside(strip, p), get_pair(sums, p)));
  spread_bias(&strip->epilogue, bias, sums);
  if (reads_c(&strip->epilogue)) gather_old_c(strip, sums);
}

// The other two, for a pair that is about to leave.
INLINE output_lanes result_of(const Strip* strip, const real* sums, int pair) {
  const lanes x = get_pair(sums, pair);
  return rounded(BY_STRIPS, after_c(BY_STRIPS, &strip->epilogue, row_of(pair), col_of(pair),
                                    inside(strip, pair), x, x, true));
}

INLINE void store_strip(const Strip* strip, const real* sums) {
#if BY_QUADS
  EACH (quad, QUADS) {
    const uint2 words =
        traded(turned((uint2)(as_uint(result_of(strip, sums, pair_of_quad(quad, 0))),
                              as_uint(result_of(strip, sums, pair_of_quad(quad, 1))))));
    if (has_quad(strip, quad)) *quad_at(strip, quad) = words;
  }
#else
  EACH (p, PAIRS) {
    const output_lanes result = result_of(strip, sums, p);
    if (can_move(strip, p))
      store_c(&strip->epilogue, row_of(p), col_of(p), inside(strip, p), result);
  }
#endif
}
