// The two operands as direct.cl sees them. Either is a set of lines along k: the rows of A or the
// columns of B. The wide one is read in place; the narrow one is copied, in blocks.
//
// WIDE_A                             whether the wide operand is A
// NARROW_ALONG_K                     whether the narrow one is nearest to contiguous in k
// MICRO_NARROW, MICRO_WIDE           the tile of sums that lives in registers
// BLOCK_LINES, BLOCK_WIDE, BLOCK_K   what local memory has room for
//
// MICRO_NARROW and BLOCK_LINES count real lines, of which a complex line makes two.

// A job's part of an operand. The strides count reals.
typedef struct {
  const __global input_t* start;
  long across, along;  // from line to line, and along k
  int extent;          // how many lines
  bool conjugate;
} Side;

INLINE Side side_of_a(const __global input_t* a, View view, const Job* job) {
  const Side side = {a + LOCATE(view, job->entry, job->row, job->first), view.row_stride,
                     view.col_stride, job->rows, view.conjugate != 0};
  return side;
}

INLINE Side side_of_b(const __global input_t* b, View view, const Job* job) {
  const Side side = {b + LOCATE(view, job->entry, job->first, job->col), view.col_stride,
                     view.row_stride, job->cols, view.conjugate != 0};
  return side;
}

// Makes the `call` with `height` a constant: how many lines a tile has when `left` remain. So each
// height gets a micro-kernel of its own.
#define WITH_HEIGHT(height, left, call)          \
  EACH (missing, MICRO_NARROW) {                 \
    const int height = MICRO_NARROW - missing;   \
    if (height == min(left, MICRO_NARROW)) call; \
  }
