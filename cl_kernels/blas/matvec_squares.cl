// A symmetric matrix times a vector, reading each stored element once. A job takes one square of
// the stored triangle, and multiplies both by it and by its mirror image. So each block of rows
// gets one partial sum from each block of columns, and these are the spans for `add_spans`.
//
// SQUARE  the rows and the columns of a square

// So many work-items lie along each side, and each has SHARE x SHARE elements.
#define ACROSS 16
#define SHARE (SQUARE / ACROSS)

// How far apart the elements of a work-item's run are. Neighbouring work-items read neighbouring
// runs, or where those are not aligned, neighbouring elements.
#define SPACING (RUNS_ALIGNED ? 1 : ACROSS)

// Element `at` of x. Past the end, the last stands in.
INLINE element factor_at(const Factors* in, long at) {
  return output_element(x_at(in, min(at, in->product->cols.end - 1)), in->product->x.conjugate);
}

// The first and the last diagonal that a band has of the square at (row, col). That of its element
// (i, j) is i - j.
INLINE int2 diagonals_of(long below, long above, long row, long col) {
  return (int2)(-up_to(SQUARE, above + (row - col)), up_to(SQUARE, below - (row - col)));
}

// Whether an element of a square lies within its `extents`, and on one of the `diagonals`.
INLINE bool counts(int i, int j, int2 extents, int2 diagonals) {
  return (i < extents.x) & (j < extents.y) & (i - j >= diagonals.x) & (i - j <= diagonals.y);
}

// One run of each of a work-item's rows. It adds to their `dots`, and leaves the sums of its
// columns in `axpys`. A square is `whole` unless it lies on the diagonal or over the edge.
INLINE void take_turn(element dots[SHARE], __local element* axpys, const Factors* in, long row,
                      long col, int turn, bool whole) {
  const Region *const along = &in->product->along, *const down = &in->product->down;
  const int top = ITEM / ACROSS * SHARE,
            left = turn * ACROSS * RUN + ITEM % ACROSS * (RUNS_ALIGNED ? RUN : 1);
  const int2 extents = (int2)(up_to(SQUARE, along->rows - row), up_to(SQUARE, along->cols - col));
  const int2 for_dots = diagonals_of(along->below, along->above, row, col);
  const int2 for_axpys = diagonals_of(down->above, down->below, row, col);

  input_t stored[SHARE][WIDTH];
  const __global input_t* line = a_at(in, along, row + top, col + left);
  const long step = SPACING * A_STEP(along->view.col_stride);
  long pitch = along->view.row_stride + along->row_growth * (row + top);
  UNROLL(i, SHARE, {
    WIDE(vstore)(whole ? input_run(line, step, RUN) : (input_lanes)0, 0, stored[i]);
    UNROLL(k, WIDTH, {
      if (!whole && counts(top + i, left + k / PARTS * SPACING, extents, for_dots))
        stored[i][k] = line[k / PARTS * step + k % PARTS];
    });
    pitch += along->row_growth;
    line += pitch;
  });

  element factors[RUN], sums[RUN];
  UNROLL(j, RUN, factors[j] = factor_at(in, col + left + j * SPACING));
  take_apart(0, sums);
  UNROLL(i, SHARE, {
    const element factor = factor_at(in, row + top + i);
    const lanes run = widen_input(WIDE(vload)(0, stored[i]));
    element own[RUN];
    element mirrored[RUN];
    take_apart(conjugate_if(along->view.conjugate, run), own);
    take_apart(conjugate_if(down->view.conjugate, run), mirrored);
    UNROLL(j, RUN, {
      const element dot = add_product(dots[i], own[j], factors[j]);
      const element axpy = add_product(sums[j], mirrored[j], factor);
      dots[i] = whole || counts(top + i, left + j * SPACING, extents, for_dots) ? dot : dots[i];
      sums[j] = whole || counts(top + i, left + j * SPACING, extents, for_axpys) ? axpy : sums[j];
    });
  });
  UNROLL(j, RUN, axpys[left + j * SPACING] = sums[j]);
}

INLINE element add_up_line(__local element (*sums)[SQUARE + 1], int line) {
  element total = 0;
  EACH (i, ACROSS) total += sums[i][line];
  return total;
}

KERNEL void multiply_squares(const Product product, const __global input_t* restrict a,
                             const __global output_t* restrict x, __global element* partials) {
  __local element by_rows[ACROSS][SQUARE + 1], by_cols[ACROSS][SQUARE + 1];
  const long blocks = product.spans, squares = blocks * (blocks + 1) / 2;
  const long pitch = count_runs(&product) * RUN;

  EACH_JOB (job, product.batch * squares) {
    const Factors in = {&product, a, x, product.batch == 1 ? 0 : over(job, squares)};
    // Each block is paired with those up to half way round from it. That starts with the slow
    // squares, on the diagonal.
    const long square = job - in.entry * squares;
    const long apart = over(square, blocks), one = blocks - 1 - (square - apart * blocks);
    const long other = one >= apart ? one - apart : one - apart + blocks;
    const bool lower = product.along.below > product.along.above;
    const long down = lower == (one > other) ? one : other, across = one + other - down;
    const long row = down * SQUARE, col = across * SQUARE;

    element dots[SHARE];
    UNROLL(i, SHARE, dots[i] = 0);
    if (row != col && max(row, col) + SQUARE <= product.rows.end) {
#pragma unroll 2
      for (int turn = 0; turn < SHARE / RUN; ++turn)
        take_turn(dots, by_cols[ITEM / ACROSS], &in, row, col, turn, true);
    } else {
#pragma nounroll
      for (int turn = 0; turn < SHARE / RUN; ++turn)
        take_turn(dots, by_cols[ITEM / ACROSS], &in, row, col, turn, false);
    }
    UNROLL(i, SHARE, by_rows[ITEM % ACROSS][ITEM / ACROSS * SHARE + i] = dots[i]);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (ITEM < SQUARE) {
      __global element* const spans = partials + in.entry * blocks * pitch + ITEM;
      element of_row = add_up_line(by_rows, ITEM);
      const element of_col = add_up_line(by_cols, ITEM);
      if (row == col && row + ITEM < product.rows.end)
        of_row = first_of(with_diagonal(repeated(of_row + of_col), &in, row + ITEM, 1));
      if (row + ITEM < pitch) spans[across * pitch + row] = of_row;
      if (row != col && col + ITEM < pitch) spans[down * pitch + col] = of_col;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
