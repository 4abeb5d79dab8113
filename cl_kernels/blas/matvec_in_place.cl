// One work-group goes through a triangle block by block, in place: y is x.

INLINE bool is_lower(const Product* product) { return product->along.below > product->along.above; }

INLINE Range block_in_turn(const Product* product, long turn, bool forwards) {
  const long last = over(size_of(product->rows) - 1, product->block);
  return piece_of(product->rows, forwards ? turn : last - turn, product->block);
}

// x = A * x. A block is overwritten once no other needs it.
KERNEL void multiply_in_place(const Product product, const __global input_t* restrict a,
                              __global output_t* x) {
  __local lanes sums[SUMS];
  EACH_JOB (entry, product.batch) {
    const Factors in = {&product, a, x, entry};
    for (long turn = 0; turn * product.block < size_of(product.rows); ++turn) {
      const Range rows = block_in_turn(&product, turn, !is_lower(&product));
      sum_block(sums, &in, rows, product.cols);
      barrier(CLK_GLOBAL_MEM_FENCE);
      for (int run = ITEM; run * RUN < size_of(rows); run += ITEMS) {
        const long row = rows.first + run * RUN;
        const int count = up_to(RUN, rows.end - row);
        write_y(&product, x, entry, row, count, with_diagonal(sums[run], &in, row, count));
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
}
