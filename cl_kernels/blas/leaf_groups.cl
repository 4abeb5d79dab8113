// The blocks on the diagonal, for GPUs. Each work-item keeps ROWS runs of a tile of B. At each
// stage the items of one such band finish it, and those below add its multiples.
//
// ACROSS  the runs in a row of the tile; a work-group has so many items for each band

#define COLS (ACROSS * RUN)
#define PANEL_PITCH (LEAF + 4)
#define FETCHED (LEAF * ROWS / ITEMS)

// The elements of the tile that an item moves lie at even steps along a line. Neighbouring items
// take neighbouring elements, whichever way those lie.
typedef struct {
  int inside;                       // how many of them B has
  int place, place_step;            // in the local tile, in reals
  long b, b_step, sums, sums_step;  // from the leaf's first element
} Line;

INLINE Line own_line(const Leaves* job, const Leaf* leaf) {
  const int id = get_local_id(0), pitch = (ACROSS + 1) * WIDTH;
  const int row = job->by_columns ? id % LEAF : id / COLS,
            col = job->by_columns ? id / LEAF : id % COLS;
  const int down = job->by_columns ? 0 : ITEMS / COLS, across = job->by_columns ? ITEMS / LEAF : 0;
  const int inside = job->by_columns ? CEIL_DIV(leaf->cols - col, ITEMS / LEAF)
                                     : CEIL_DIV(leaf->rows - row, ITEMS / COLS);
  Line line;
  line.inside = row < leaf->rows && col < leaf->cols ? inside : 0;
  line.place = row * pitch + col * PARTS, line.place_step = down * pitch + across * PARTS;
  line.b = row * leaf->b.row_stride + col * leaf->b.col_stride;
  line.b_step = down * leaf->b.row_stride + across * leaf->b.col_stride;
  line.sums = row * leaf->sums.row_stride + col * leaf->sums.col_stride;
  line.sums_step = down * leaf->sums.row_stride + across * leaf->sums.col_stride;
  return line;
}

INLINE void read_tile(__local real* tile, const Leaves* job, const Leaf* leaf,
                      const __global input_t* b, const __global sum_t* sums) {
  const Line line = own_line(job, leaf);
  tile += line.place, b += line.b, sums += line.sums;
  EACH (turn, ROWS * RUN) {
    const Run run = {0, 0, turn < line.inside};
    keep(tile, read_b(job, leaf, b, sums, run));
    tile += line.place_step, b += line.b_step, sums += line.sums_step;
  }
}

// Wholly unrolled, this would share its addresses with read_tile(), and they would fill the
// registers.
INLINE void write_tile(const __local real* tile, const Leaves* job, const Leaf* leaf,
                       __global input_t* b, const __global sum_t* sums) {
  const Line line = own_line(job, leaf);
  tile += line.place, b += line.b, sums += line.sums;
  for (int left = line.inside; left > 0; left -= ROWS) {
    EACH (turn, ROWS) {
      const Run run = {0, 0, turn < left};
      write_b(job, leaf, b, sums, run, kept(tile));
      tile += line.place_step, b += line.b_step, sums += line.sums_step;
    }
  }
}

// A stage needs ROWS columns of A.
INLINE void fetch_panel(lanes fetched[FETCHED], const Leaf* leaf, const __global input_t* a,
                        int stage) {
  const int id = get_local_id(0), col = stage * ROWS + id % ROWS;
  long at = LOCATE(leaf->a, 0, id / ROWS, col);
  UNROLL(turn, FETCHED, {
    fetched[turn] = read_a(leaf, a + at, (turn * ITEMS + id) / ROWS, col);
    at += ITEMS / ROWS * leaf->a.row_stride;
  });
}

KERNEL void leaves(const Leaves job, const __global input_t* restrict a, __global input_t* b,
                   const __global sum_t* restrict sums) {
  __local lanes tile[LEAF][ACROSS + 1];
  __local real panel[ROWS * PANEL_PITCH * PARTS] __attribute__((aligned(16)));
  const int id = get_local_id(0), band = id / ACROSS, place = id % ACROSS;

  EACH_JOB (index, count_leaves(&job)) {
    const Leaf leaf = leaf_at(&job, index);
    const int stages = CEIL_DIV(leaf.rows, ROWS);
    lanes fetched[FETCHED], x[ROWS];
    fetch_panel(fetched, &leaf, a, SOLVE ? 0 : stages - 1);
    read_tile((__local real*)tile, &job, &leaf, b, sums);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    UNROLL(r, ROWS, x[r] = tile[band * ROWS + r][place]);

    for (int turn = 0; turn < stages; ++turn) {
      const int stage = SOLVE ? turn : stages - 1 - turn;
      UNROLL(i, FETCHED,
             keep(IN_SQUARE(panel, PANEL_PITCH, (i * ITEMS + id) / ROWS, id % ROWS), fetched[i]));
      barrier(CLK_LOCAL_MEM_FENCE);
      fetch_panel(fetched, &leaf, a, SOLVE ? stage + 1 : max(stage - 1, 0));

      const __local real* square = IN_SQUARE(panel, PANEL_PITCH, band * ROWS, 0);
      if (band == stage) {
        apply_triangle(x, square, PANEL_PITCH, job.unit_diagonal);
        if (SOLVE) UNROLL(r, ROWS, tile[band * ROWS + r][place] = x[r]);
      }
      if (SOLVE) barrier(CLK_LOCAL_MEM_FENCE);
      if (band > stage) {
        UNROLL(p, ROWS, {
          const lanes above = tile[stage * ROWS + p][place];
          UNROLL(r, ROWS, x[r] = add_multiple(IN_SQUARE(square, PANEL_PITCH, r, p), above, x[r]));
        });
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL(r, ROWS, tile[band * ROWS + r][place] = x[r]);
    barrier(CLK_LOCAL_MEM_FENCE);
    write_tile((__local real*)tile, &job, &leaf, b, sums);
    if (FIXED_GRID) barrier(CLK_LOCAL_MEM_FENCE);
  }
}
