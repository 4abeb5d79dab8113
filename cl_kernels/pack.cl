// Copies a batch of matrices with any strides into scratch memory, row-major with aligned rows.
// The padding at the end of each row is 0.
//
// PACK_TILE, PACK_ITEMS  the side of the square that a work-group copies, and its size

typedef struct {
  long rows, cols;
  View from, to;
  long by_columns;  // whether `from` is nearest to contiguous down its columns
} Packing;

__kernel __attribute__((reqd_work_group_size(PACK_ITEMS, 1, 1))) void pack(
    const Packing packing, const __global input_t* restrict from, __global input_t* restrict to) {
  __local input_t square[PARTS][PACK_TILE][PACK_TILE + 1];
  const uint across = (packing.to.row_stride / PARTS + PACK_TILE - 1) / PACK_TILE;
  const uint down = (packing.rows + PACK_TILE - 1) / PACK_TILE;
  const uint group = get_group_id(0), entry = group / across / down;
  const long first_row = (long)(group / across % down) * PACK_TILE;
  const long first_col = (long)(group % across) * PACK_TILE;
  const int rows = up_to(PACK_TILE, packing.rows - first_row);
  const int cols = up_to(PACK_TILE, packing.cols - first_col);
  const int padded_cols = up_to(PACK_TILE, packing.to.row_stride / PARTS - first_col);
  from += LOCATE(packing.from, entry, first_row, first_col);
  to += LOCATE(packing.to, entry, first_row, first_col);

  // Neighbouring items read neighbouring elements, whichever way those lie, and then write so too.
#pragma unroll 4
  for (int i = get_local_id(0); i < PACK_TILE * PACK_TILE; i += PACK_ITEMS) {
    const int row = packing.by_columns ? i % PACK_TILE : i / PACK_TILE;
    const int col = packing.by_columns ? i / PACK_TILE : i % PACK_TILE;
    const long at = row * packing.from.row_stride + col * packing.from.col_stride;
    EACH (part, PARTS) square[part][row][col] = row < rows && col < cols ? from[at + part] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
  for (int i = get_local_id(0); i < PACK_TILE * PACK_TILE; i += PACK_ITEMS) {
    const int row = i / PACK_TILE, col = i % PACK_TILE;
    if (row < rows && col < padded_cols)
      EACH (part, PARTS)
        to[row * packing.to.row_stride + col * PARTS + part] = square[part][row][col];
  }
}
