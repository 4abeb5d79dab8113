// The blocks on the diagonal, for CPUs. A thread packs its block of A, and takes B through it in
// strips that stay in the level-1 cache.
//
// VECTORS  the width of a strip

#define STRIP (VECTORS * RUN)

// The block is a column of slivers, ROWS high, each as long as the triangle is wide there.
#define SLIVER_AT(i) ((i) * ((i) + 1) / 2 * ROWS * ROWS * PARTS)

INLINE void pack_triangle(__local real* block, const Leaf* leaf, const __global input_t* a) {
  for (int top = 0; top < leaf->rows; top += ROWS) {
    for (int p = 0; p < top + ROWS; ++p, block += ROWS * PARTS)
      EACH (r, ROWS) {
        keep(block + r * PARTS, read_a(leaf, a + LOCATE(leaf->a, 0, top + r, p), top + r, p));
      }
  }
}

// A complex run counts as two of reals: itself, and one with its parts exchanged.
INLINE void transpose_runs(lanes square[RUN]) {
  lanes reals[WIDTH];
  EACH (i, WIDTH) reals[i] = square[i / PARTS];
  EACH (i, WIDTH - RUN) {
    SET_EVEN(reals[2 * i + 1], square[i].odd);
    SET_ODD(reals[2 * i + 1], square[i].even);
  }
  transpose(reals);
  EACH (i, RUN) square[i] = reals[i * PARTS];
}

// Copies `cols` columns from `first` on into the strip, or out of it.
INLINE void move_strip(bool in, __local lanes* strip, const Leaves* job, const Leaf* leaf,
                       __global input_t* b, const __global sum_t* sums, int first, int cols) {
  if (!job->by_columns) {
    for (int row = 0; row < leaf->rows; ++row) {
#pragma nounroll
      for (int v = 0; v < VECTORS; ++v) {
        const Run run = {row, first + v * RUN, cols - v * RUN};
        if (in) strip[row * VECTORS + v] = read_b(job, leaf, b, sums, run);
        if (!in) write_b(job, leaf, b, sums, run, strip[row * VECTORS + v]);
      }
    }
    return;
  }
#pragma nounroll
  for (int v = 0; v < VECTORS; ++v) {
    for (int row = 0; row < leaf->rows; row += RUN) {
      __local lanes* const rows = strip + row * VECTORS + v;
      lanes square[RUN];
      if (!in) {
        EACH (i, RUN) square[i] = rows[i * VECTORS];
        transpose_runs(square);
      }
#pragma nounroll
      for (int j = 0, col = v * RUN; j < RUN; ++j, ++col) {
        const Run run = {row, first + col, col < cols ? leaf->rows - row : 0};
        if (in) square[j] = read_b(job, leaf, b, sums, run);
        if (!in) write_b(job, leaf, b, sums, run, square[j]);
      }
      if (in) {
        transpose_runs(square);
        EACH (i, RUN) rows[i * VECTORS] = square[i];
      }
    }
  }
}

// Finishes ROWS rows from `top` on. A solve needs those above finished, and a product untouched.
INLINE void finish_rows(__local lanes* strip, const __local real* sliver, int top,
                        bool unit_diagonal) {
  const __local real* square = IN_SQUARE(sliver, ROWS, 0, top);
  lanes x[VECTORS][ROWS];
  EACH (v, VECTORS) {
    EACH (r, ROWS) x[v][r] = strip[(top + r) * VECTORS + v];
    if (!SOLVE) apply_triangle(x[v], square, ROWS, unit_diagonal);
  }
  for (const __local lanes* above = strip; sliver != square;
       sliver += ROWS * PARTS, above += VECTORS) {
    EACH (r, ROWS)
      EACH (v, VECTORS) x[v][r] = add_multiple(sliver + r * PARTS, above[v], x[v][r]);
  }
  EACH (v, VECTORS) {
    if (SOLVE) apply_triangle(x[v], square, ROWS, unit_diagonal);
    EACH (r, ROWS) strip[(top + r) * VECTORS + v] = x[v][r];
  }
}

KERNEL void leaves(const Leaves job, const __global input_t* a, __global input_t* b,
                   const __global sum_t* sums) {
  __local real block[SLIVER_AT(LEAF / ROWS)];
  __local lanes strip[LEAF * VECTORS];
  EACH_JOB (index, count_leaves(&job)) {
    const Leaf leaf = leaf_at(&job, index);
    const int slivers = CEIL_DIV(leaf.rows, ROWS);
    pack_triangle(block, &leaf, a);
    for (int i = leaf.rows * VECTORS; i < slivers * ROWS * VECTORS; ++i) strip[i] = 0;

    for (int first = 0; first < leaf.cols; first += STRIP) {
      const int cols = min(leaf.cols - first, STRIP);
      move_strip(true, strip, &job, &leaf, b, sums, first, cols);
      for (int turn = 0; turn < slivers; ++turn) {
        const int i = SOLVE ? turn : slivers - 1 - turn;
        if (job.by_columns) {
          for (int col = first + STRIP; col < first + 2 * STRIP; ++col)
            PREFETCH(b + LOCATE(leaf.b, 0, i * ROWS, col));
        } else {
          EACH (r, ROWS)
            EACH (v, VECTORS)
              PREFETCH(b + LOCATE(leaf.b, 0, i * ROWS + r, first + 2 * STRIP - 1 - v * RUN));
        }
        finish_rows(strip, block + SLIVER_AT(i), i * ROWS, job.unit_diagonal);
      }
      move_strip(false, strip, &job, &leaf, b, sums, first, cols);
    }
  }
}
