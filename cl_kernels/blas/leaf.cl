// What TRMM and TRSM leave undone once GEMM has dealt with all but the blocks on the diagonal. For
// each such block of a lower triangle A, and its rows of B:
//
//   B = alpha * A * B + sums,  or with SOLVE,  B = inverse(A) * (alpha * B + sums).
//
// Lanes run along the rows of B. Nothing is multiplied by a zero of padding: B may hold Inf.
//
// LEAF      the most rows in a block
// ROWS      the rows that are in registers at a time
// HAS_SUMS  whether there are sums. They lie as B does

#if DOUBLE
DEFINE_OPERAND(sum, f64, PARTS)
#else
DEFINE_OPERAND(sum, f32, PARTS)
#endif

typedef struct {
  long m, n, batch;
  View a, b, sums;
  Scalar alpha;
  long share_n;  // the columns in a job
  long unit_diagonal;
  long upper;       // then the rows and columns of each block are counted from its end
  long by_columns;  // whether B is nearest to contiguous down its columns
} Leaves;

// A block of A, and B and the sums from some column on.
typedef struct {
  View a, b, sums;
  int rows, cols;
} Leaf;

INLINE View from_corner(View view, long entry, long row, long col, int down, int across) {
  view.offset = LOCATE(view, entry, row, col);
  view.row_stride *= down;
  view.col_stride *= across;
  return view;
}

INLINE Leaf leaf_at(const Leaves* job, long index) {
  const long shares = ceil_over(job->n, job->share_n), blocks = CEIL_DIV(job->m, LEAF);
  const long block = over(index, shares), col = (index - block * shares) * job->share_n;
  const long entry = over(block, blocks), top = (block - entry * blocks) * LEAF;
  const int rows = up_to(LEAF, job->m - top), way = job->upper ? -1 : 1;
  const long first = job->upper ? top + rows - 1 : top;
  const Leaf leaf = {from_corner(job->a, entry, first, first, way, way),
                     from_corner(job->b, entry, first, col, way, 1),
                     from_corner(job->sums, entry, first, col, way, 1), rows,
                     up_to(job->share_n, job->n - col)};
  return leaf;
}

INLINE long count_leaves(const Leaves* job) {
  return job->batch * CEIL_DIV(job->m, LEAF) * CEIL_DIV(job->n, job->share_n);
}

// Element (row, col) of A, in the first of the lanes; 0 outside the triangle. For a solve, all but
// the diagonal is negated.
INLINE lanes read_a(const Leaf* leaf, const __global input_t* element, int row, int col) {
  const int count = col <= row && row < leaf->rows ? 1 : 0;
  const lanes x = read_run(element, 0, count, leaf->a.conjugate);
  return (SOLVE ? row != col : false) ? -x : x;
}

INLINE lanes add_multiple(const __local real* a, lanes x, lanes sum) {
  return add_product(a[0], a[PARTS - 1], x, sum);
}

// Element (r, p) of a square of A is at (p * pitch + r) * PARTS.
#define IN_SQUARE(a, pitch, r, p) ((a) + ((p) * (pitch) + (r)) * PARTS)

// Multiplies or solves with a square on the diagonal, in place.
INLINE void apply_triangle(lanes x[ROWS], const __local real* a, int pitch, bool unit_diagonal) {
  UNROLL(turn, ROWS, {
    const int p = SOLVE ? turn : ROWS - 1 - turn;
    const __local real* diagonal = IN_SQUARE(a, pitch, p, p);
    if (SOLVE ? !unit_diagonal : false) x[p] = divided(x[p], diagonal[0], diagonal[PARTS - 1]);
    UNROLL(r, ROWS, {
      if (r > p) x[r] = add_multiple(IN_SQUARE(a, pitch, r, p), x[p], x[r]);
    });
    if (SOLVE ? false : !unit_diagonal) x[p] = add_multiple(diagonal, x[p], 0);
  });
}

// Up to `count` elements of B from (row, col) on: down a column if that is how it lies.
typedef struct {
  int row, col, count;
} Run;

INLINE long step_of(const Leaves* job, View view) {
  return job->by_columns ? view.row_stride : view.col_stride;
}

INLINE lanes with_scalars(const Leaves* job, const Leaf* leaf, const __global sum_t* sums, Run run,
                          lanes x) {
  const lanes sum = widen_sum(read_sum(sums + LOCATE(leaf->sums, 0, run.row, run.col),
                                       step_of(job, leaf->sums), HAS_SUMS ? run.count : 0));
  return scale_add(job->alpha, x, sum);
}

INLINE lanes read_b(const Leaves* job, const Leaf* leaf, const __global input_t* b,
                    const __global sum_t* sums, Run run) {
  const lanes x =
      read_run(b + LOCATE(leaf->b, 0, run.row, run.col), step_of(job, leaf->b), run.count, false);
  return SOLVE ? with_scalars(job, leaf, sums, run, x) : x;
}

INLINE void write_b(const Leaves* job, const Leaf* leaf, __global output_t* b,
                    const __global sum_t* sums, Run run, lanes x) {
  if (!SOLVE) x = with_scalars(job, leaf, sums, run, x);
  write_output(b + LOCATE(leaf->b, 0, run.row, run.col), step_of(job, leaf->b), run.count,
               JOIN(narrow_, OUTPUT)(x));
}
