// The micro-kernel of unpacked.cl, and the way of its sums to C. A tile has up to VECTORS
// `vectors`, which is a constant wherever these functions are inlined; its last has `count`
// elements.
//
// CARRY_M  the rows of sums that local memory holds from one block of k to the next. With 0, k is
//          a single block, and so short that set-up counts for more than the loop over it.

#define EACH_SUM(r, v) \
  EACH (r, MICRO_M)    \
    EACH (v, VECTORS)  \
      if (v < vectors)

// Whether complete sums can go straight from their registers to C.
#define STRAIGHT (CONTIGUOUS & !SPLIT_K & !HAS_BIAS & !HAS_ACTIVATION & !HAS_SCALES & !HAS_BESIDE)

// Prefetches MICRO_M rows of a matrix, a piece of each at a time. All of it counts bytes. In a span
// of k the processor follows A by itself, except that AMD's do not if A lies along m.
typedef struct {
  size_t at;
  long pitch, piece;
} Sweep;

INLINE void advance(Sweep* sweep, bool to_write) {
#ifdef CLANG_FOR_CPU
  if (SPLIT_K & (A_ALONG_K | !AMD_CPU | to_write)) return;
  EACH (r, MICRO_M) {
    const void* const line = (const void*)(sweep->at + r * sweep->pitch);
    to_write ? PREFETCH_TO_WRITE(line) : PREFETCH_NEAR(line);
  }
  sweep->at += sweep->piece;
#endif
}

// MICRO_M rows of A, over one block of k.
typedef struct {
  const __global input_t* rows[MICRO_M];  // past the edge, the last one stands in
  long step;                              // along k
  int depth;
  Sweep next_a, next_c;  // a later strip's
} Strip;

#ifdef UNIT
#define STEP_K WORD_K
#define TURN_K 16  // steps of k in a turn of the main loop

INLINE lanes first_sums(Panel panel, int v) {
  return IS_LIFTED ? panel[(v + 1) * GROUP - 1] : (lanes)0;
}

// The rows of A consist of whole words.
INLINE void multiply_step(lanes sums[MICRO_M][VECTORS], int vectors, int count, const Strip* strip,
                          long at, Panel panel) {
  EACH_SUM (r, v) {
    const words x = (words)(LOAD_LANES(uint, strip->rows[r] + at)) ^ (IS_LIFTED ? LIFT : (words)0);
    sums[r][v] = add_products(sums[r][v], x, WIDE(as_uint)(panel[v * GROUP]));
  }
}
#else
#define STEP_K 1
#define TURN_K (8 / PARTS)
#define first_sums(panel, v) 0

INLINE void multiply_step(lanes sums[MICRO_M][VECTORS], int vectors, int count, const Strip* strip,
                          long at, Panel panel) {
  EACH (part, PARTS) {
    lanes runs[VECTORS];
    EACH (v, VECTORS) {
      if (v < vectors) runs[v] = panel_run(panel, part, v, v == vectors - 1, count);
    }
    EACH_SUM (r, v) {
      const lanes x = widen_input((input_lanes)strip->rows[r][at + part]);
      sums[r][v] = MAD(x, runs[v], sums[r][v]);
    }
  }
}
#endif

// A turn's prefetches stand together, or their addresses would drive the rows' out of registers.
INLINE void multiply(lanes sums[MICRO_M][VECTORS], int vectors, int count, Strip* strip,
                     Panel panel, long panel_step) {
  EACH_SUM (r, v) sums[r][v] = first_sums(panel, v);
  const int turns = CARRY_M ? (uint)strip->depth / TURN_K : 0;
  long at = 0;
#pragma nounroll
  for (int turn = turns; turn > 0; --turn) {
    advance(&strip->next_a, false);
    advance(&strip->next_c, true);
    // Unless the step is a constant, each row in each step would get an address of its own.
#pragma unroll((A_ALONG_K & CONTIGUOUS) ? TURN_K / STEP_K : 1)
    for (int p = 0; p < TURN_K; p += STEP_K) {
      prefetch_panel(panel + 32 * panel_step);
      multiply_step(sums, vectors, count, strip, at, panel);
      at += STEP_K * strip->step, panel += panel_step;
    }
  }
#pragma nounroll
  for (int left = strip->depth - turns * TURN_K; left > 0; left -= STEP_K) {
    multiply_step(sums, vectors, count, strip, at, panel);
    at += STEP_K * strip->step, panel += panel_step;
  }
}

// Where a tile's sums go.
typedef struct {
  const Destination* to;
  __local lanes* kept;  // vector by vector, if they cannot go to C yet
  long row;
  int col, rows;
  bool adds, writes;  // whether earlier sums are kept there, and whether these go to C instead
  bool conjugate;
} Outlet;

#if STRAIGHT
INLINE void finish_tile(const Epilogue* tile, lanes sums[MICRO_M][VECTORS], int vectors, int count,
                        int rows, bool conjugate) {
  EACH_SUM (r, v) {
    if (r >= rows) continue;
    sums[r][v] = finish_run(tile, r, v * RUN, v == vectors - 1 ? count : RUN,
                            conjugate_if(conjugate, sums[r][v]), true);
  }
}

INLINE void write_tile(const Outlet* outlet, lanes sums[MICRO_M][VECTORS], int vectors, int count) {
  Epilogue tile = *outlet->to;
  tile.c_col_stride = PARTS;
  tile.c = c_at(&tile, outlet->row, outlet->col);
  // All loads come first, since one that overlaps a masked store waits until that is in the cache.
  if (reads_c(&tile)) {
    finish_tile(&tile, sums, vectors, count, outlet->rows, outlet->conjugate);
  } else if (PARTS == 2 || !can_skip_before_c(&tile)) {
    finish_tile(&tile, sums, vectors, count, MICRO_M, outlet->conjugate);
  }
  EACH_SUM (r, v) {
    if (r > 0 && r >= outlet->rows) continue;
    store_run(&tile, r, v * RUN, v == vectors - 1 ? count : RUN, sums[r][v]);
  }
}
#endif

INLINE void compute_tile(int vectors, int count, Strip* strip, Panel panel, long panel_step,
                         const Outlet* outlet) {
  lanes sums[MICRO_M][VECTORS];
  multiply(sums, vectors, count, strip, panel, panel_step);
#if STRAIGHT
  if (outlet->writes) return write_tile(outlet, sums, vectors, count);
#endif
  if (outlet->adds)
    EACH_SUM (r, v) sums[r][v] += outlet->kept[v * MICRO_M + r];
  EACH_SUM (r, v) outlet->kept[v * MICRO_M + r] = sums[r][v];
}
