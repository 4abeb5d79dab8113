// x = inverse(A) * x on a CPU's thread, for the triangle within `rows`. Each block subtracts all
// that came before it.
//
// TILE  the most rows in a block

// Copies what is stored of a diagonal block, by columns.
INLINE void load_tile(__local element (*tile)[TILE + 1], const Factors* in, Range rows) {
  const Region* const part = &in->product->along;
  for (long row = rows.first; row < rows.end; ++row) {
    const Range cols = overlap(rows, stored_by_any(part, range(row, row + 1)));
    Walk walk = walk_from(in, part, row, cols.first, 1);
    for (long col = cols.first; col < cols.end; ++col, advance(&walk))
      tile[col - rows.first][row - rows.first] = input_element(walk.a, part->view.conjugate);
  }
}

// Turns the right-hand side into the solution.
INLINE void solve_tile(__local element* x, __local element (*tile)[TILE + 1],
                       const Product* product, int size) {
  const bool lower = is_lower(product);
  const int reach = up_to(TILE, max(product->along.below, product->along.above));
  for (int turn = 0; turn < size; ++turn) {
    const int j = lower ? turn : size - 1 - turn;
    const element known = product->along.unit_diagonal ? x[j] : ratio_of(x[j], tile[j][j]);
    const int first = lower ? j + 1 : max(j - reach, 0), end = lower ? min(j + 1 + reach, size) : j;
    x[j] = known;
    for (int i = first; i < end; ++i) x[i] = add_product(x[i], tile[j][i], -known);
  }
}

KERNEL void solve(const Product product, const __global input_t* restrict a, __global output_t* x) {
  __local lanes sums[SUMS];
  __local element tile[TILE][TILE + 1];
  __local element* const rest = (__local element*)sums;
  const bool lower = is_lower(&product);

  EACH_JOB (entry, product.batch) {
    const Factors in = {&product, a, x, entry};
    for (long turn = 0; turn * product.block < size_of(product.rows); ++turn) {
      const Range rows = block_in_turn(&product, turn, lower);
      const int size = size_of(rows);
      load_tile(tile, &in, rows);
      sum_block(sums, &in, rows,
                lower ? range(product.rows.first, rows.first) : range(rows.end, product.rows.end));
      for (int i = 0; i < size; ++i)
        rest[i] = output_element(x_at(&in, rows.first + i), product.x.conjugate) - rest[i];
      solve_tile(rest, tile, &product, size);
      for (int run = 0; run * RUN < size; ++run)
        write_y(&product, x, entry, rows.first + run * RUN, size - run * RUN, sums[run]);
    }
  }
}
