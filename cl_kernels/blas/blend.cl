// to = alpha * from + beta * to, on some diagonals of a matrix that lies along its rows. `from` may
// lie either way, and may be the transpose of `to` itself if only a triangle is written.
//
// TILE  the side of the square that is a job

typedef struct {
  long rows, cols, batch;
  View from, to;
  Scalar alpha, beta;
  long lowest, highest;  // the values of col - row that are written
  long real_diagonal;    // the one on which imaginary parts become 0
  long by_columns;       // whether `from` is nearest to contiguous down its columns
} Blend;

#define STEP_TO(view, row, col) ((row) * (view).row_stride + (col) * (view).col_stride)

typedef struct {
  long entry, row, col;
  int rows, cols;
} Square;

INLINE long count_squares(const Blend* blend) {
  return blend->batch * CEIL_DIV(blend->rows, TILE) * CEIL_DIV(blend->cols, TILE);
}

// Whether any of so many rows and columns from (row, col) on are written.
INLINE bool touches(const Blend* blend, long row, long col, int rows, int cols) {
  return col + cols - 1 - row >= blend->lowest && col - (row + rows - 1) <= blend->highest;
}

// One that is not written at all has no rows.
INLINE Square square_at(const Blend* blend, long index) {
  const long down = CEIL_DIV(blend->rows, TILE), across = CEIL_DIV(blend->cols, TILE);
  // Rows from the top and from the bottom alternate, which shares a triangle evenly among threads.
  const long turn = index / across % down;
  Square square;
  square.entry = index / across / down;
  square.row = (turn % 2 == 0 ? turn / 2 : down - 1 - turn / 2) * TILE;
  square.col = index % across * TILE;
  square.cols = up_to(TILE, blend->cols - square.col);
  square.rows = up_to(TILE, blend->rows - square.row);
  if (!touches(blend, square.row, square.col, square.rows, square.cols)) square.rows = 0;
  return square;
}

INLINE void put(const Blend* blend, __global output_t* to, int count, lanes x, bool real_only) {
  // Adding -0 changes nothing, not even a zero's sign.
  lanes sum = -(real)0;
  if (!is_zero(blend->beta)) {
    const lanes old = widen_output(read_output(to, blend->to.col_stride, count));
    sum = scale_add(blend->beta, old, sum);
  }
  sum = scale_add(blend->alpha, x, sum);
  if (PARTS == 2) sum.s1 = real_only ? 0 : sum.s1;
  write_output(to, blend->to.col_stride, count, JOIN(narrow_, OUTPUT)(sum));
}

INLINE void put_one(const Blend* blend, __global output_t* to, long diagonal, lanes x) {
  if (diagonal >= blend->lowest && diagonal <= blend->highest)
    put(blend, to, 1, x, diagonal == blend->real_diagonal);
}

#if ITEMS == 1
// `diagonal` is that of the run's first element.
INLINE void put_run(const Blend* blend, __global output_t* to, long diagonal, int count, lanes x) {
  if (diagonal > blend->lowest && diagonal + count <= blend->highest) {
    put(blend, to, count, x, false);
    return;
  }
  real each[2 * WIDTH] = {0};
  WIDE(vstore)(x, 0, each);
#pragma nounroll
  for (int i = 0; i < count; ++i)
    put_one(blend, to + i * blend->to.col_stride, diagonal + i, WIDE(vload)(0, each + i * PARTS));
}

// Up to RUN rows of a square.
INLINE void blend_rows(const Blend* blend, const __global input_t* from, __global output_t* to,
                       long diagonal, int rows, int cols) {
  const View source = blend->from, target = blend->to;
  if (!blend->by_columns) {
    for (int r = 0; r < rows; ++r) {
      for (int c = 0; c < cols; c += RUN) {
        const int count = min(cols - c, RUN);
        const lanes x = read_run(from + STEP_TO(source, r, c), source.col_stride,
                                 is_zero(blend->alpha) ? 0 : count, source.conjugate);
        put_run(blend, to + STEP_TO(target, r, c), diagonal + c - r, count, x);
      }
    }
    return;
  }
  for (int c = 0; c < cols; c += RUN) {
    if (!touches(blend, 0, diagonal + c, rows, RUN)) continue;
    lanes turned[WIDTH];
    // Every other line of a complex square is a row's conjugate.
    read_transposed(turned, from + STEP_TO(source, 0, c), source.col_stride, source.row_stride,
                    cols - c, rows, !source.conjugate);
#pragma nounroll
    for (int r = 0; r < rows; ++r) {
      put_run(blend, to + STEP_TO(target, r, c), diagonal + c - r, min(cols - c, RUN),
              turned[r * PARTS]);
    }
  }
}

__kernel ONE_THREAD void blend(const Blend job, const __global input_t* from,
                               __global output_t* to) {
  EACH_JOB(index, count_squares(&job)) {
    const Square square = square_at(&job, index);
    for (int r = 0; r < square.rows; r += RUN) {
      const long row = square.row + r;
      blend_rows(&job, from + LOCATE(job.from, square.entry, row, square.col),
                 to + LOCATE(job.to, square.entry, row, square.col), square.col - row,
                 min(square.rows - r, RUN), square.cols);
    }
  }
}
#else
#define LINES_AT_ONCE (ITEMS / TILE)

__kernel IN_GROUPS void blend(const Blend job, const __global input_t* from,
                              __global output_t* to) {
  __local real held[TILE][(TILE + 1) * PARTS];
  const int along = get_local_id(0) % TILE, first_line = get_local_id(0) / TILE;
  const bool turned = job.by_columns;
  EACH_JOB(index, count_squares(&job)) {
    const Square square = square_at(&job, index);
    const __global input_t* source = from + LOCATE(job.from, square.entry, square.row, square.col);
    // Neighbouring items read neighbouring elements, whichever way those lie.
    lanes read[TILE / LINES_AT_ONCE];
    EACH (i, TILE / LINES_AT_ONCE) {
      const int line = first_line + i * LINES_AT_ONCE;
      const int r = turned ? along : line, c = turned ? line : along;
      const bool wanted = r < square.rows && c < square.cols && !is_zero(job.alpha);
      read[i] = read_run(source + STEP_TO(job.from, r, c), 0, wanted ? 1 : 0, job.from.conjugate);
    }
    EACH (i, TILE / LINES_AT_ONCE) {
      const int line = first_line + i * LINES_AT_ONCE;
      keep(&held[turned ? along : line][(turned ? line : along) * PARTS], read[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    EACH (i, TILE / LINES_AT_ONCE) {
      const int r = first_line + i * LINES_AT_ONCE;
      const long row = square.row + r, col = square.col + along;
      const lanes x = kept(&held[r][along * PARTS]);
      if (r < square.rows && along < square.cols)
        put_one(&job, to + LOCATE(job.to, square.entry, row, col), col - row, x);
    }
    if (FIXED_GRID) barrier(CLK_LOCAL_MEM_FENCE);
  }
}
#endif
