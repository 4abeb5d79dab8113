// A tile of 32 x 32 sums on AMX. Registers 0 to 3 hold its quarters, 4 and 5 two squares of A, and
// 6 and 7 two of B. Quarters outside C are left out.

#define SUMS_ARE_C (TERMS == 1 && sizeof(output_t) == 4)  // in type, and without a second look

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
// Whether C takes the sums as they are.
INLINE bool is_plain(const Epilogue* epilogue) {
  return !HAS_ACTIVATION && can_skip_before_c(epilogue) && !reads_c(epilogue) &&
         epilogue->c_col_stride == 1;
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
  if (TERMS > 1) return false;
  return A_ALONG_K && view.col_stride == 1 && rows % 16 == 0 && depth % SQUARE_K == 0 &&
         ((size_t)a | view.row_stride * sizeof(input_t)) % 64 == 0;
}

// A factor that is not new is in its registers already.
#define MULTIPLY_SQUARES(a, b, is_new_a, is_new_b)               \
  {                                                              \
    if (is_new_a) LOAD_TILE(4, a, a_pitch);                      \
    if (is_new_b) STREAM_TILE(6, b, 64);                         \
    MULTIPLY_TILES(0, 4, 6);                                     \
    if (is_wide && is_new_b) STREAM_TILE(7, b + pitch, 64);      \
    if (is_wide) MULTIPLY_TILES(1, 4, 7);                        \
    if (is_tall && is_new_a) LOAD_TILE(5, a + a_below, a_pitch); \
    if (is_tall) MULTIPLY_TILES(2, 5, 6);                        \
    if (is_tall && is_wide) MULTIPLY_TILES(3, 5, 7);             \
  }

#if TERMS > 1
// Terms that do not hold leave sums that are not finite. Then the tile is done again in f32.
INLINE void mend_tile(lanes sums[32][2], const Tile* tile) {
  const int rows = min(tile->rows, 32), vectors = tile->cols > 16 ? 2 : 1;
  lanes zero = 0;
  for (int r = 0; r < rows; ++r)
    for (int v = 0; v < vectors; ++v) zero += sums[r][v] * 0;
  if (!any(zero != 0)) return;

  const View a = tile->problem->a, b = tile->problem->b;
  for (int v = 0; v < vectors; ++v) {
    for (int r = 0; r < rows; ++r) sums[r][v] = 0;
    for (long first = 0; first < tile->job_depth; first += 16) {
      const int steps = up_to(16, tile->job_depth - first), cols = tile->cols - 16 * v;
      const __global float* from =
          tile->b + first * b.row_stride + (tile->col + 16 * v) * b.col_stride;
      lanes square[16];
      if (B_ALONG_K) read_transposed(square, from, b.col_stride, b.row_stride, cols, steps, false);
      for (int p = 0; !B_ALONG_K && p < steps; ++p)
        square[p] = read_input(from + p * b.row_stride, b.col_stride, cols);
      for (int r = 0; r < rows; ++r) {
        const __global float* x = tile->a + (tile->row + r) * a.row_stride + first * a.col_stride;
        for (int p = 0; p < steps; ++p) sums[r][v] += x[p * a.col_stride] * square[p];
      }
    }
  }
}
#endif

INLINE void compute_tile(const Tile* tile, const Destination* to) {
  const bool is_tall = tile->rows > 16, is_wide = tile->cols > 16;
  const long pitch = GROUP_PITCH(tile->depth);
  // In bytes: where A's upper square is, how far its rows are apart, the lower square and the next.
  const bool in_place = tile->rows_in_place != 0;
  const long a_pitch = in_place ? tile->a_row_stride * sizeof(input_t) : 64;
  const long a_below = in_place ? 16 * a_pitch : 64 * pitch, a_next = in_place ? 64 : 1024;
  size_t a =
      (in_place ? (size_t)tile->rows_in_place : (size_t)tile->block_a) + 2 * tile->i * a_below;
  const __local lanes* b = tile->block_b + 2 * tile->j * pitch;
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
#if TERMS == 1
    MULTIPLY_SQUARES(a, b, true, true);
#else
    // The six largest products, the smallest first. Each keeps a factor of the one before.
    const long term = ROW_OF_SQUARES(tile->depth);
    MULTIPLY_SQUARES(a + 128 * term, b, true, true);
    MULTIPLY_SQUARES(a + 64 * term, b, true, false);
    MULTIPLY_SQUARES(a + 64 * term, b + term, false, true);
    MULTIPLY_SQUARES(a, b + term, true, false);
    MULTIPLY_SQUARES(a, b + 2 * term, false, true);
    MULTIPLY_SQUARES(a, b, false, true);
#endif
    prefetch_square(tile, p);
  }

  if (!tile->last) {
    EACH_QUARTER(STORE_TILE, tile->carry, 128);
    return;
  }
#if !SPLIT_K
  const bool has_whole_quarters = (min(tile->rows, 32) | min(tile->cols, 32)) % 16 == 0;
  if (SUMS_ARE_C && has_whole_quarters && is_plain(to)) {
    EACH_QUARTER(STORE_TILE, c_at(to, tile->row, tile->col), 4 * to->c_row_stride);
    return;
  }
#endif
  lanes sums[32][2];
  EACH_QUARTER(STORE_TILE, sums, 128);
#if TERMS > 1
  mend_tile(sums, tile);
#endif
  deliver_tile(to, tile, sums);
}
