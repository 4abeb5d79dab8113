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
  long depth;          // the steps of k that are left
  int extent;          // how many lines
  bool conjugate;
} Side;

INLINE Side side_of_a(const __global input_t* a, View view, const Job* job) {
  const Side side = {a + LOCATE(view, job->entry, job->row, job->first),
                     view.row_stride,
                     view.col_stride,
                     job->depth,
                     job->rows,
                     view.conjugate != 0};
  return side;
}

INLINE Side side_of_b(const __global input_t* b, View view, const Job* job) {
  const Side side = {b + LOCATE(view, job->entry, job->first, job->col),
                     view.col_stride,
                     view.row_stride,
                     job->depth,
                     job->cols,
                     view.conjugate != 0};
  return side;
}

// ---- What is multiplied: reals, or the words of x86.cl. A vector has VECTOR_K steps of k. ----

#ifdef UNIT
typedef words factors;
#define VECTOR_K SQUARE_K
#define read_factors(from, step, count, conjugate) read_words(from, step, count)
#else
typedef lanes factors;
#define VECTOR_K RUN
#define IS_LIFTED 0
#define read_factors read_run
#define add_products(sums, x, y) MAD(x, y, sums)
#endif

#define VECTOR_REALS (VECTOR_K * PARTS)

// ---- A wide operand that is contiguous in k goes by in strips of MICRO_WIDE lines. ----

typedef struct {
  const __global input_t* start;
  long across;
  int count;
} Ahead;

// Only the first tile of a strip reads it from memory. To keep memory busy, each tile prefetches
// its share of the strip after the one at line `first`, be that in the next block of k or the next
// job.
INLINE Ahead lines_ahead(Side wide, int first, int depth, int tile, int tiles) {
  const int next = min(first + MICRO_WIDE, wide.extent);
  const bool turns = next == wide.extent && wide.depth > depth;
  const int top = MICRO_WIDE * tile / tiles, bottom = MICRO_WIDE * (tile + 1) / tiles;
  const Ahead ahead = {
      wide.start + top * wide.across + (turns ? depth * PARTS : next * wide.across), wide.across,
      bottom - top};
  return ahead;
}

INLINE void prefetch_lines(Ahead ahead, long at) {
#pragma nounroll
  for (int i = 0; i < ahead.count; ++i) PREFETCH(ahead.start + i * ahead.across + at);
}
