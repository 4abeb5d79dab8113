// y = alpha * A * x + beta * y on a CPU's threads. A job has a block of rows, and a span of their
// columns. Where there are several spans, or y is x, `multiply` leaves the sums in the workspace,
// by entry, span and run, and `add_spans` finishes.
//
// With `squares`, the spans of a symmetric matrix are its blocks, and one job does the work of its
// mirror image too.

typedef struct {
  long block, span;
} Job;

// There are as many turns as the matrix has squares. Those on the diagonal are half full, and take
// one. Each other pair takes two, of which the second is idle.
INLINE Job square_in_turn(long turn, long blocks) {
  const long pair = (turn - blocks) / 2, apart = over(max(pair, 0L), blocks);
  const long block = pair - apart * blocks, span = block + 1 + apart;
  const Job diagonal = {turn, turn}, idle = {blocks, blocks};
  const Job other = {block, span < blocks ? span : span - blocks};
  if (turn < blocks) return diagonal;
  if ((turn - blocks) % 2 != 0) return idle;
  return other;
}

INLINE Job job_in_turn(const Product* product, long turn) {
  if (MIRRORED && product->squares) return square_in_turn(turn, product->blocks);
  const long span = over(turn, product->blocks);
  const Job job = {from_both_ends(turn - span * product->blocks, product->blocks), span};
  return job;
}

// The spans divide only what the rows store, so that they are even in a triangle or a band too.
INLINE Range span_of(const Product* product, Range rows, long span) {
  if (MIRRORED && product->squares) return piece_of(product->cols, span, product->block);
  const Range cols = cols_of(product, rows);
  const long unit = MIRRORED ? product->block : RUN;
  const Range units = range(over(cols.first, unit) * unit, cols.end);
  return overlap(cols,
                 piece_of(units, span, ceil_over(size_of(units), product->spans * unit) * unit));
}

// Of the run of the workspace that starts at `row`.
INLINE long partial_index(const Product* product, long entry, long span, long row) {
  return (entry * product->spans + span) * CEIL_DIV(size_of(product->rows), RUN) +
         (row - product->rows.first) / RUN;
}

INLINE void update_y(const Product* product, __global output_t* y, long entry, long row,
                     lanes sums) {
  add_run(y + LOCATE(product->y, entry, row, 0), product->y.row_stride,
          up_to(RUN, product->rows.end - row), product->y.conjugate,
          scale_add(product->alpha, sums, (lanes)0), product->beta);
}

INLINE void add_unit_diagonal(__local Blocks* blocks, const Factors* in, Range rows) {
  stage(blocks->x, in->x, in->product->x, in->entry, rows, rows.first);
  for (int run = 0; run * RUN < size_of(rows); ++run) blocks->sums[run] += blocks->x[run];
}

INLINE void leave_sums(__global lanes* to, const __local lanes* sums, Range rows) {
  for (int run = 0; run * RUN < size_of(rows); ++run) to[run] = sums[run];
}

KERNEL void multiply(const Product product, const __global input_t* restrict a,
                     const __global output_t* x, __global output_t* y, __global lanes* partials) {
  __local Blocks blocks;
  const long turns = product.blocks * product.spans;

  EACH_JOB (index, product.batch * turns) {
    const Factors in = {&product, a, x, over(index, turns)};
    const Job job = job_in_turn(&product, index - in.entry * turns);
    const Range rows = piece_of(product.rows, job.block, product.block);
    if (size_of(rows) == 0) continue;
    const Range cols = span_of(&product, rows, job.span);
    sum_block(&blocks, &in, rows, cols);
    if (!MIRRORED && product.a.unit_diagonal && job.span == 0 &&
        size_of(overlap(rows, product.cols)) > 0)
      add_unit_diagonal(&blocks, &in, rows);

    if (y != 0) {
      for (int run = 0; run * RUN < size_of(rows); ++run)
        update_y(&product, y, in.entry, rows.first + run * RUN, blocks.sums[run]);
      continue;
    }
    leave_sums(partials + partial_index(&product, in.entry, job.span, rows.first), blocks.sums,
               rows);
    if (MIRRORED && product.squares && job.span != job.block) {
      leave_sums(partials + partial_index(&product, in.entry, job.block, cols.first),
                 blocks.mirrored, cols);
    }
  }
}

KERNEL void add_spans(const Product product, const __global lanes* partials, __global output_t* y) {
  EACH_JOB (index, product.batch * product.blocks) {
    const long entry = over(index, product.blocks);
    const Range rows = piece_of(product.rows, index - entry * product.blocks, product.block);
    for (long row = rows.first; row < rows.end; row += RUN) {
      lanes total = 0;
      for (long span = 0; span < product.spans; ++span)
        total += partials[partial_index(&product, entry, span, row)];
      update_y(&product, y, entry, row, total);
    }
  }
}
