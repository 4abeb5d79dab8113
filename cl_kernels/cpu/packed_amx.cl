// A tile of 32 x 32 sums on AMX. Registers 0 to 3 hold its quarters, 4 and 5 two squares of A, and
// 6 and 7 two of B. Quarters outside C are left out.
//
// C_IS_F16  whether C's 16 bits are those of f16, and not of bf16

// Moves the quarters that are in use from or to sums that lie in rows, `pitch` bytes apart.
#define EACH_QUARTER(move, at, pitch)                          \
  {                                                            \
    const size_t top = (size_t)(at), low = top + 16 * (pitch); \
    move(0, top, pitch);                                       \
    if (is_wide) move(1, top + 64, pitch);                     \
    if (is_tall) move(2, low, pitch);                          \
    if (is_tall && is_wide) move(3, low + 64, pitch);          \
  }

#if SPLIT_K
INLINE void deliver_tile(const Destination* to, const Tile* tile, const lanes sums[32][2]) {
  for (int r = 0; r < min(tile->rows, 32); ++r) {
    deliver_run(to, tile->row + r, tile->col, 16, sums[r][0]);
    if (tile->cols > 16) deliver_run(to, tile->row + r, tile->col + 16, 16, sums[r][1]);
  }
}
#else
// Whether C takes the sums as they are, or rounded to bf16.
INLINE bool is_plain(const Epilogue* epilogue) {
  return !(HAS_ACTIVATION | HAS_SCALES | HAS_BESIDE | C_IS_F16) && can_skip_before_c(epilogue) &&
         !reads_c(epilogue) && epilogue->c_col_stride == 1;
}

INLINE void write_first(__global output_t* to, words all, int count) {
#ifdef MASKS_BYTES
  WRITE_MASKED(to, all, count);
#else
  for (int i = 0; i < count; ++i) to[i] = ((output_t*)&all)[i];
#endif
}

INLINE void write_row(__global output_t* c, const lanes sums[2], int cols) {
  if (sizeof(output_t) == 2) {
    write_first(c, round_both(as_float16(sums[0]), as_float16(sums[1])), cols);
  } else {
    write_first(c, as_uint16(sums[0]), min(cols, 16));
    if (cols > 16) write_first(c + 16, as_uint16(sums[1]), cols - 16);
  }
}

INLINE void deliver_tile(const Epilogue* epilogue, const Tile* tile, const lanes sums[32][2]) {
  if (!is_plain(epilogue)) return write_runs(epilogue, tile, sums);
  __global output_t* c = c_at(epilogue, tile->row, tile->col);
  const int cols = min(tile->cols, 32);
  if (tile->rows >= 32 && cols == 32) {
    EACH (r, 32) write_row(c + r * epilogue->c_row_stride, sums[r], 32);
  } else if (tile->rows >= 32 && cols <= 16) {
    EACH (r, 32) write_row(c + r * epilogue->c_row_stride, sums[r], cols);
  } else {
    for (int r = 0; r < min(tile->rows, 32); ++r, c += epilogue->c_row_stride)
      write_row(c, sums[r], cols);
  }
}
#endif

// Whether tiles can load a block of A from where it lies, a cache line for each row.
INLINE bool is_made_of_squares(const __global input_t* a, View view, int rows, int depth) {
  return A_ALONG_K && view.col_stride == 1 && rows % 16 == 0 && depth % SQUARE_K == 0 &&
         ((size_t)a | view.row_stride * sizeof(input_t)) % 64 == 0;
}

INLINE void compute_tile(const Tile* tile, const Destination* to) {
  const bool is_tall = tile->rows > 16, is_wide = tile->cols > 16;
  const long pitch = GROUP_PITCH(tile->depth);
  // In bytes: where A's upper square is, how far its rows are apart, the lower square and the next.
  const bool in_place = tile->rows_in_place != 0;
  const long a_pitch = in_place ? tile->a_row_stride * sizeof(input_t) : 64;
  const long a_below = in_place ? 16 * a_pitch : 64 * pitch, a_next = in_place ? 64 : 1024;
  size_t a =
      (in_place ? (size_t)tile->rows_in_place : (size_t)tile->block_a) + 2 * tile->i * a_below;
  InB b = panel_of_b(tile);
  size_t next_b = (size_t)b + tile->b_ahead;
  USING_TILES();
  if (tile->first) {
    ZERO_TILE(0);
    ZERO_TILE(1);
    ZERO_TILE(2);
    ZERO_TILE(3);
  } else {
    EACH_QUARTER(STREAM_TILE, tile->carry, 128);
  }
#if !SPLIT_K
  if (tile->last) prefetch_tile(to, tile->row, tile->col);
#endif

  for (int p = 0; p < tile->depth; p += SQUARE_K, a += a_next, b += 16) {
    LOAD_TILE(4, a, a_pitch);
    STREAM_TILE(6, b, 64);
    MULTIPLY_TILES(0, 4, 6);
    if (is_wide) {
      STREAM_TILE(7, b + tile->b_pitch, 64);
      MULTIPLY_TILES(1, 4, 7);
    }
    if (is_tall) {
      LOAD_TILE(5, a + a_below, a_pitch);
      MULTIPLY_TILES(2, 5, 6);
      if (is_wide) MULTIPLY_TILES(3, 5, 7);
    }
    prefetch_square(tile, p);
    prefetch_b(&next_b, tile, 16);
  }

  if (!tile->last) {
    EACH_QUARTER(STORE_TILE, tile->carry, 128);
    return;
  }
#if !SPLIT_K
  const bool has_whole_quarters = (min(tile->rows, 32) | min(tile->cols, 32)) % 16 == 0;
  if (sizeof(output_t) == 4 && has_whole_quarters && is_plain(to)) {
    EACH_QUARTER(STORE_TILE, c_at(to, tile->row, tile->col), 4 * to->c_row_stride);
    return;
  }
#endif
  lanes sums[32][2];
  EACH_QUARTER(STORE_TILE, sums, 128);
  deliver_tile(to, tile, sums);
}
