// y = alpha * A * x + beta * y. Where the sums are cut into spans, or y is x, `multiply` leaves
// them in the workspace, by entry, span and run, and `add_spans` finishes.

INLINE long count_runs(const Product* product) { return CEIL_DIV(size_of(product->rows), RUN); }

// Adds the terms of a diagonal that is not as it is stored, for the run from `row` on.
INLINE lanes with_diagonal(lanes sums, const Factors* in, long row, int count) {
  const Product* const product = in->product;
  const bool unit = product->along.unit_diagonal;
  if (PLAIN || (!unit && !product->real_diagonal)) return sums;
  if (row < product->cols.first || row >= product->cols.end) return sums;
  const lanes x = widen_output(read_output(x_at(in, row), product->x.row_stride, count));
  element terms[RUN];
  take_apart(conjugate_if(product->x.conjugate, x), terms);
#if PARTS == 2
  UNROLL(i, RUN, if (!unit && i < count) terms[i] *= *a_at(in, &product->along, row + i, row + i));
#endif
  return sums + run_of(terms);
}

INLINE void write_y(const Product* product, __global output_t* y, long entry, long row, int count,
                    lanes values) {
  write_run(y + LOCATE(product->y, entry, row, 0), product->y.row_stride, count,
            product->y.conjugate, values);
}

INLINE void update_y(const Product* product, __global output_t* y, long entry, long row, int count,
                     lanes sums) {
  add_run(y + LOCATE(product->y, entry, row, 0), product->y.row_stride, count, product->y.conjugate,
          scale_add(product->alpha, sums, (lanes)0), product->beta);
}

// The spans divide only what the rows store, so that they are even in a triangle or a band too.
INLINE Range span_of(const Product* product, Range rows, long span) {
  if (product->spans == 1) return product->cols;
  const Range along = stored_by_any(&product->along, rows);
  const Range down = stored_by_any(&product->down, rows);
  const Range cols =
      overlap(product->cols, range(min(along.first, down.first) & -RUN, max(along.end, down.end)));
  return piece_of(cols, span, ceil_over(size_of(cols), product->spans * 8 * RUN) * 8 * RUN);
}

KERNEL void multiply(const Product product, const __global input_t* restrict a,
                     const __global output_t* x, __global output_t* y, __global lanes* partials) {
  __local lanes sums[SUMS];
  const long blocks = product.blocks;

  EACH_JOB (job, product.batch * product.spans * blocks) {
    const long vector = over(job, blocks), turn = job - vector * blocks;
    const Factors in = {&product, a, x, product.batch == 1 ? 0 : over(vector, product.spans)};
    const long span = vector - in.entry * product.spans;
    // Blocks come from the two ends in turn, so that any run of jobs has its share of a triangle.
    const long block = PLAIN ? turn : turn % 2 == 0 ? turn / 2 : blocks - 1 - turn / 2;
    const Range rows = piece_of(product.rows, block, product.block);
    sum_block(sums, &in, rows, span_of(&product, rows, span));

    for (int run = ITEM; run * RUN < size_of(rows); run += ITEMS) {
      const long row = rows.first + run * RUN;
      const int count = up_to(RUN, rows.end - row);
      const lanes total = span == 0 ? with_diagonal(sums[run], &in, row, count) : sums[run];
      if (y == 0) {
        *ALIGNED(__global, lanes, partials + (vector * count_runs(&product) + row / RUN)) = total;
      } else {
        update_y(&product, y, in.entry, row, count, total);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

KERNEL void add_spans(const Product product, const __global lanes* partials, __global output_t* y) {
  __local lanes sums[ITEMS];
  const long runs = count_runs(&product), blocks = product.blocks;
  const int teams = product.block / RUN;

  EACH_JOB (job, product.batch * blocks) {
    const long entry = over(job, blocks),
               run = (job - entry * blocks) * teams + (ITEM & (teams - 1));
    const long spans = run < runs ? product.spans : 0;
    lanes total = 0;
    for (long span = ITEM / teams; span < spans; span += ITEMS / teams)
      total +=
          *ALIGNED(const __global, lanes, partials + ((entry * product.spans + span) * runs + run));
    sums[ITEM] = total;
    add_up_teams(sums, teams);
    if (ITEM < teams && run < runs)
      update_y(&product, y, entry, run * RUN, up_to(RUN, product.rows.end - run * RUN), sums[ITEM]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
