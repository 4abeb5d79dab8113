// Blocks of reals, and the micro-kernel that multiplies them.
// Beyond the edge of the matrix, packed rows of A and columns of B are 0; k is never padded.
//
// A complex product is a real one of twice the width and depth: A and C stay as they are, and each
// element of B becomes the 2 x 2 matrix (re im; -im re).

#define TURN_K (8 / PARTS)  // steps of k in a turn of the micro-kernel's loop
#define DEPTH (BLOCK_K * PARTS)

// A block of B is a row of panels, VECTORS lanes wide. They are as compact as their depth allows,
// so a shallow block can be wider than BLOCK_N. The extra step keeps them from sharing cache sets.
#define PITCH_OF_B(depth) ((CEIL_DIV(depth, RUN) * WIDTH + 1) * VECTORS)

// A block of A is a column of slivers, MICRO_M rows each. They keep the order that A has, so that
// copying them takes no shuffles.
#define SLIVER (MICRO_M * DEPTH + WIDTH)
#define IN_SLIVER(row, p) (A_ALONG_K ? (row)*DEPTH + (p)*PARTS : ((p)*MICRO_M + (row)) * PARTS)
// In vectors, if A lies along k: where a row starts, and how far its runs are apart.
#define ROW_OF_A(row, depth) (((row) / MICRO_M * SLIVER + (row) % MICRO_M * DEPTH) / WIDTH)
#define PIECE_OF_A 1
#define ROWS_AT_ONCE MICRO_M

#define A_BLOCK (BLOCK_M / MICRO_M * SLIVER / WIDTH)
#define B_BLOCK (BLOCK_N / MICRO_N * PITCH_OF_B(BLOCK_K))

// Copies the first BLOCK_M of the `left` rows that `a` has.
INLINE void pack_a(__local lanes* whole_block, const __global input_t* a, View view, long left,
                   int depth) {
  __local real* block = (__local real*)whole_block;
  const int rows = up_to(BLOCK_M, left);
#if A_ALONG_K
  for (int i = 0; i < rows; i += MICRO_M, block += SLIVER) {
    for (int r = 0; r < MICRO_M; ++r) {
      const __global input_t* line = a + (i + r) * view.row_stride;
      const int length = i + r < rows ? depth : 0;
      __local lanes* to = (__local lanes*)(block + IN_SLIVER(r, 0));
      int p = 0;
      if (view.col_stride == PARTS) {
        for (const __global input_t* from = line; p + 4 * RUN <= length;
             p += 4 * RUN, from += 4 * WIDTH)
          EACH (v, 4) *to++ = read_run(from + v * WIDTH, PARTS, RUN, view.conjugate);
      }
      for (; p < depth; p += RUN)
        *to++ = read_run(line + p * view.col_stride, view.col_stride, length - p, view.conjugate);
    }
  }
#else
  // A vector may hold more than a sliver's rows: the next step overwrites the excess.
  const int reach = (MICRO_M + RUN - 1) / RUN * RUN;
  const int whole = view.row_stride == PARTS ? up_to(rows, left - reach + 1) : 0;
  for (int p = 0; p < depth; ++p, a += view.col_stride) {
    __local real* to = block + IN_SLIVER(0, p);
    int i = 0;
    for (; i < whole; i += MICRO_M, to += SLIVER) {
      PREFETCH(a + i * PARTS + 3 * view.col_stride);
      EACH (v, reach / RUN) {
        const lanes run = read_run(a + (i + v * RUN) * PARTS, PARTS, RUN, view.conjugate);
#if MICRO_M * PARTS == 8 && WIDTH == 16
        *(__local JOIN(REAL, 8)*)to = run.lo;
#else
        STORE_LANES(__local, lanes, to + v * WIDTH, run);
#endif
      }
    }
    for (; i < rows; i += MICRO_M, to += SLIVER) {
      for (int r = 0; r < MICRO_M; r += RUN) {
        const __global input_t* from = a + (i + r) * view.row_stride;
        WIDE(vstore)(read_run(from, view.row_stride, rows - i - r, view.conjugate), r / RUN, to);
      }
    }
  }
#endif
}

INLINE void put_run(__local lanes* to, lanes run) {
  to[0] = run;
  if (PARTS == 2) to[VECTORS] = times_i(run);
}

INLINE void pack_b(__local lanes* block, const __global input_t* b, View view, int cols,
                   int depth) {
  const uint vectors = CEIL_DIV(cols, RUN), pitch = PITCH_OF_B(depth);
#if B_ALONG_K
  for (uint v = 0; v < vectors; ++v, b += RUN * view.col_stride, cols -= RUN) {
    __local lanes* to = block + v / VECTORS * pitch + v % VECTORS;
    for (int p = 0; p < depth; p += RUN, to += WIDTH * VECTORS) {
      // The columns of (re im; -im re) are the conjugate, and i times that.
      lanes square[WIDTH];
      read_transposed(square, b + p * view.row_stride, view.col_stride, view.row_stride, cols,
                      depth - p, !view.conjugate);
      EACH (q, WIDTH) to[q * VECTORS] = square[q];
    }
  }
#else
  const uint whole = view.col_stride == PARTS ? cols / MICRO_N * VECTORS : 0;
  for (int p = 0; p < depth; ++p, b += view.row_stride, block += PARTS * VECTORS) {
    __local lanes* to = block;
    uint v = 0;
    for (const __global input_t* from = b; v < whole;
         v += VECTORS, from += MICRO_N * PARTS, to += pitch) {
      EACH (l, (MICRO_N + LINE - 1) / LINE) PREFETCH(from + 4 * view.row_stride + l * LINE * PARTS);
      EACH (u, VECTORS) put_run(to + u, read_run(from + u * WIDTH, PARTS, RUN, view.conjugate));
    }
    for (; v < vectors; ++v) {
      put_run(
          block + v / VECTORS * pitch + v % VECTORS,
          read_run(b + v * RUN * view.col_stride, view.col_stride, cols - v * RUN, view.conjugate));
    }
  }
#endif
}

#define find_lifts(lifts, tile, cols)

// The micro-kernel prefetches one line of A for every TURN_K steps of k. This is where it starts,
// such that the tiles between them cover the next block.
INLINE const __global input_t* prefetch_start(const Tile* tile) {
  const uint i = tile->i, j = tile->j, number = i * tile->panels + j;
  if (A_ALONG_K) return tile->next_a + (i * MICRO_M + j % MICRO_M) * tile->a_row_stride;
  return tile->next_a + number % TURN_K * tile->a_col_stride +
         min(number / TURN_K * LINE, BLOCK_M - 1u) * PARTS;
}

// Where the micro-kernel finds the rows of a sliver. In place, the last row stands in for those
// beyond the edge.
#if A_IN_PLACE
typedef const __global real* Row;
#define STEP_IN_ROW 1

INLINE Row row_of_sliver(const Tile* tile, int r) {
  return tile->rows_in_place + (tile->i * MICRO_M + min(r, tile->rows - 1)) * tile->a_row_stride;
}
#else
typedef const __local real* Row;
#define STEP_IN_ROW IN_SLIVER(0, 1)

INLINE Row row_of_sliver(const Tile* tile, int r) {
  return (Row)tile->block_a + tile->i * SLIVER + IN_SLIVER(r, 0);
}
#endif

INLINE void multiply_step(lanes sums[MICRO_M][VECTORS], const Row sliver[MICRO_M], long p, InB step,
                          long pitch, int vectors) {
  EACH (part, PARTS)
    EACH_SUM (r, v) {
      const lanes x = (lanes)sliver[r][p * STEP_IN_ROW + part];
      if (v < vectors)
        sums[r][v] = MAD(x, step[part * VECTORS + VECTOR_OF_B(v, pitch)], sums[r][v]);
    }
}

// The micro-kernel, for the first so many `vectors` of a panel. Its prefetches are spread out,
// since a burst of them would stall it.
INLINE void multiply_vectors(lanes sums[MICRO_M][VECTORS], const Tile* tile, int vectors) {
  Row sliver[MICRO_M];
  EACH (r, MICRO_M) sliver[r] = row_of_sliver(tile, r);
  InB panel = panel_of_b(tile);
  size_t next_b = (size_t)panel + tile->b_ahead;
  const __global input_t* ahead = prefetch_start(tile);
  const int turn = vectors == VECTORS ? TURN_K : TURN_K / 2;
  const InB end = panel + tile->depth / turn * turn * PARTS * B_ABREAST;
#pragma nounroll
  for (; panel != end; panel += turn * PARTS * B_ABREAST) {
    prefetch_b(&next_b, tile, turn);
    PREFETCH(ahead);
    ahead += turn * tile->a_col_stride;
    EACH (q, TURN_K) {
      if (q < turn)
        multiply_step(sums, sliver, q, panel + q * PARTS * B_ABREAST, tile->b_pitch, vectors);
    }
    EACH (r, MICRO_M) sliver[r] += turn * STEP_IN_ROW;
  }
#pragma nounroll
  for (int p = 0; p < tile->depth % turn; ++p, panel += PARTS * B_ABREAST)
    multiply_step(sums, sliver, p, panel, tile->b_pitch, vectors);
}

INLINE void multiply(lanes sums[MICRO_M][VECTORS], const Tile* tile) {
  EACH_SUM (r, v) sums[r][v] = 0;
  const int vectors = min(CEIL_DIV(tile->cols, RUN), VECTORS);
  EACH (v, VECTORS) {
    if (vectors == VECTORS - v) multiply_vectors(sums, tile, VECTORS - v);
  }
}
