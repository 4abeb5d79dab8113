// Blocks of words. Both are squares (see squares.cl): A's by lines, and B's by words. They are as
// compact as their depth allows, so a shallow block of B can be wider than BLOCK_N.

#define PITCH_OF_B GROUP_PITCH
// In vectors: where a row of A starts, and how far its pieces are apart.
#define ROW_OF_A(row, depth) ((row) / WIDTH * GROUP_PITCH(depth) + (row) % WIDTH)
#define PIECE_OF_A WIDTH
#define ROWS_AT_ONCE WIDTH

#define A_BLOCK (CEIL_DIV(BLOCK_M, WIDTH) * GROUP_PITCH(BLOCK_K))
#define B_BLOCK (BLOCK_N / WIDTH * GROUP_PITCH(BLOCK_K))

INLINE void pack_a(__local lanes* block, const __global input_t* a, View view, long left,
                   int depth) {
  const Lines rows = {a, view.row_stride, view.col_stride, up_to(BLOCK_M, left), depth};
  pack_squares((__local words*)block, GROUP_PITCH(depth), rows, A_ALONG_K, true,
               IS_LIFTED ? LIFT : (words)0);
}

INLINE void pack_b(__local lanes* block, const __global input_t* b, View view, int cols,
                   int depth) {
  const Lines columns = {b, view.col_stride, view.row_stride, cols, depth};
  pack_columns(block, GROUP_PITCH(depth), columns, B_ALONG_K);
}

#if B_IN_PLACE && IS_LIFTED
// All that is left to do of pack_b.
INLINE void find_lifts(__local lanes* lifts, const Tile* tile, int cols) {
  for (int v = 0; v * WIDTH < cols; ++v) {
    FIND_LIFT(lifts[v], tile->block_b + VECTOR_OF_B(v, tile->b_pitch), B_ABREAST, tile->depth);
  }
}
#else
#define find_lifts(lifts, tile, cols)
#endif

// Between them, the tiles of a sliver prefetch these steps of k of the same sliver in the next
// block.
INLINE void prefetch_square(const Tile* tile, int p) {
  const __global input_t* corner =
      tile->next_a + tile->i * MICRO_M * tile->a_row_stride + p * tile->a_col_stride;
#pragma nounroll
  for (int line = tile->j; line < (A_ALONG_K ? MICRO_M : SQUARE_K); line += tile->panels)
    PREFETCH(corner + line * (A_ALONG_K ? tile->a_row_stride : tile->a_col_stride));
}

#if UNIT != AMX
INLINE void multiply(lanes sums[MICRO_M][VECTORS], const Tile* tile) {
  const long pitch = GROUP_PITCH(tile->depth);
  const uint top = tile->i * MICRO_M;
  const __local uint* sliver =
      (const __local uint*)(tile->block_a + top / WIDTH * pitch + top % WIDTH);
  InB panel = panel_of_b(tile);
  size_t next_b = (size_t)panel + tile->b_ahead;
  // In place, the last vector stands in for those beyond the edge.
  long vectors[VECTORS];
  EACH (v, VECTORS)
    vectors[v] = VECTOR_OF_B(B_IN_PLACE ? min(v, (tile->cols - 1) / WIDTH) : v, tile->b_pitch);
  EACH_SUM (r, v)
    sums[r][v] = IS_LIFTED ? tile->lifts[(tile->j * VECTORS + v) * tile->lifts_pitch] : 0;

  for (int p = 0; p < tile->depth; p += SQUARE_K, sliver += WIDTH * WIDTH) {
    prefetch_square(tile, p);
    prefetch_b(&next_b, tile, WIDTH);
    const __local uint* const end = sliver + min(CEIL_DIV(tile->depth - p, WORD_K), WIDTH);
#pragma nounroll
    for (const __local uint* word = sliver; word != end; ++word, panel += B_ABREAST) {
      EACH_SUM (r, v)
        sums[r][v] = add_products(sums[r][v], word[r * WIDTH], WIDE(as_uint)(panel[vectors[v]]));
    }
  }
}
#endif
