// to = alpha * from + beta * to, on some diagonals of a matrix that lies along its rows. `from` may
// lie either way, and may be the transpose of `to` itself if only a triangle is written.
//
// TILE          the side of the square that is a job
// CONTIGUOUS    whether the lines of both are
// RUNS_ALIGNED  whether they start with aligned runs too

typedef struct {
  long rows, cols, batch;
  View from, to;
  Scalar alpha, beta;
  long lowest, highest;  // the values of col - row that are written
  long real_diagonal;    // the one on which imaginary parts become 0
  long by_columns;       // whether `from` is nearest to contiguous down its columns
  long height, length;   // of a thread's job, which is flatter than a square if nothing is turned
} Blend;

#define HEIGHT(blend) (ITEMS == 1 ? (blend)->height : TILE)
#define LENGTH(blend) (ITEMS == 1 ? (blend)->length : TILE)
#define ALONG(stride) (CONTIGUOUS ? PARTS : (stride))
#define STEP_TO(view, row, col) ((row) * (view).row_stride + (col) * (view).col_stride)

typedef struct {
  long entry, row, col;
  int rows, cols;
} Square;

INLINE long count_squares(const Blend* blend) {
  return blend->batch * CEIL_DIV(blend->rows, HEIGHT(blend)) * CEIL_DIV(blend->cols, LENGTH(blend));
}

// Whether any of so many rows and columns from (row, col) on are written.
INLINE bool touches(const Blend* blend, long row, long col, int rows, int cols) {
  return col + cols - 1 - row >= blend->lowest && col - (row + rows - 1) <= blend->highest;
}

// One that is not written at all has no rows.
INLINE Square square_at(const Blend* blend, long index) {
  const long down = CEIL_DIV(blend->rows, HEIGHT(blend)),
             across = CEIL_DIV(blend->cols, LENGTH(blend));
  const long strip = over(index, across);
  Square square;
  square.entry = over(strip, down);
  square.row = from_both_ends(strip - square.entry * down, down) * HEIGHT(blend);
  square.col = (index - strip * across) * LENGTH(blend);
  square.cols = up_to(LENGTH(blend), blend->cols - square.col);
  square.rows = up_to(HEIGHT(blend), blend->rows - square.row);
  if (!touches(blend, square.row, square.col, square.rows, square.cols)) square.rows = 0;
  return square;
}

INLINE lanes blended(const Blend* blend, lanes x, output_lanes old) {
  // Adding -0 changes nothing, not even a zero's sign.
  lanes sum = -(real)0;
  if (!is_zero(blend->beta)) sum = scale_add(blend->beta, widen_output(old), sum);
  return scale_add(blend->alpha, x, sum);
}

INLINE void put(const Blend* blend, __global output_t* to, int count, lanes x, bool real_only) {
  output_lanes old = 0;
  if (!is_zero(blend->beta)) old = read_output(to, ALONG(blend->to.col_stride), count);
  lanes sum = blended(blend, x, old);
  if (PARTS == 2) sum.s1 = real_only ? 0 : sum.s1;
  write_output(to, ALONG(blend->to.col_stride), count, JOIN(narrow_, OUTPUT)(sum));
}

INLINE void put_one(const Blend* blend, __global output_t* to, long diagonal, lanes x) {
  if (diagonal >= blend->lowest && diagonal <= blend->highest)
    put(blend, to, 1, x, diagonal == blend->real_diagonal);
}
