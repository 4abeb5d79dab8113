// A blend on a CPU's thread.

// `diagonal` is that of the run's first element.
INLINE void put_run(const Blend* blend, __global output_t* to, long diagonal, int count, lanes x) {
  const long first = max(blend->lowest - diagonal, 0L), step = ALONG(blend->to.col_stride);
  const long end = min(blend->highest + 1 - diagonal, (long)count);
  if (first >= end) return;
  if (first > 0) {
    real each[2 * WIDTH] = {0};
    WIDE(vstore)(x, 0, each);
    x = WIDE(vload)(0, each + first * PARTS);
  }
  put(blend, to + first * step, end - first, x, false);
  const long real_one = blend->real_diagonal - diagonal;
  if (PARTS == 2 ? real_one >= first && real_one < end : false) to[real_one * step + 1] = 0;
}

// Up to RUN rows of a square.
INLINE void blend_rows(const Blend* blend, const __global input_t* from, __global output_t* to,
                       long diagonal, int rows, int cols) {
  const View source = blend->from, target = blend->to;
  if (!blend->by_columns) {
    for (int r = 0; r < rows; ++r) {
      const long end = min(blend->highest + 1 + r - diagonal, (long)cols);
      for (long c = max(blend->lowest + r - diagonal, 0L); c < end; c += RUN) {
        const int count = up_to(RUN, end - c);
        const lanes x = read_run(from + STEP_TO(source, r, c), ALONG(source.col_stride),
                                 is_zero(blend->alpha) ? 0 : count, source.conjugate);
        put_run(blend, to + STEP_TO(target, r, c), diagonal + c - r, count, x);
      }
    }
    return;
  }
  for (int c = 0; c < cols; c += RUN) {
    if (!touches(blend, 0, diagonal + c, rows, RUN)) continue;
    // A square's lines are too short for the processor's own prefetcher. The next is to its right.
    if (touches(blend, 0, diagonal + c + TILE, rows, RUN)) {
      EACH (i, RUN) {
        PREFETCH(from + STEP_TO(source, 0, c + TILE + i));
        PREFETCH(to + STEP_TO(target, i, c + TILE));
      }
    }
    lanes turned[WIDTH];
    // Every other line of a complex square is a row's conjugate.
    read_transposed(turned, from + STEP_TO(source, 0, c), source.col_stride,
                    ALONG(source.row_stride), cols - c, rows, !source.conjugate);
#pragma nounroll
    for (int r = 0; r < rows; ++r) {
      put_run(blend, to + STEP_TO(target, r, c), diagonal + c - r, min(cols - c, RUN),
              turned[r * PARTS]);
    }
  }
}

KERNEL void blend(const Blend job, const __global input_t* from, __global output_t* to) {
  EACH_JOB (index, count_squares(&job)) {
    const Square square = square_at(&job, index);
    for (int r = 0; r < square.rows; r += RUN) {
      const long row = square.row + r;
      blend_rows(&job, from + LOCATE(job.from, square.entry, row, square.col),
                 to + LOCATE(job.to, square.entry, row, square.col), square.col - row,
                 min(square.rows - r, RUN), square.cols);
    }
  }
}
