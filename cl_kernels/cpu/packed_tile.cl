// What the loops of packed.cl hand to a micro-kernel.
//
// MICRO_M, MICRO_N           the tile of C that lives in registers
// BLOCK_M, BLOCK_N, BLOCK_K  the blocks of A (for the level-1 cache) and B (for level 2)
// A_ALONG_K, B_ALONG_K       whether the operand is nearest to contiguous in k
// A_IN_PLACE                 whether the micro-kernel reads all of A where it is
// CARRY_M                    0 if C holds the partial sums between blocks of k. Else they stay in
//                            local memory, which has room for so many rows of BLOCK_N

#define VECTORS (MICRO_N / RUN)

#define EACH_SUM(r, v) \
  EACH (r, MICRO_M)    \
    EACH (v, VECTORS)

// The product of sliver i of a block of A and panel j of a block of B.
typedef struct {
  const __local lanes *block_a, *block_b;
  int i, j, panels, depth;
  bool first, last;  // of the blocks of k
  long row;          // where it lies in the job's part of C
  int col;
  int rows, cols;  // from there to the edges
  __local lanes* carry;
  const __global input_t* next_a;  // the block that is packed next, to be prefetched
  long a_row_stride, a_col_stride;
  const __global input_t* rows_in_place;  // those of the block of A, if it is not packed
} Tile;

#if !SPLIT_K
// Asks for the cache lines that end in a tile of C. Those that begin before it came with the last.
INLINE void prefetch_tile(const Epilogue* epilogue, long row, int col) {
  const __global output_t* end =
      epilogue->c + row * epilogue->c_row_stride + (col + MICRO_N) * PARTS - 1;
  const int line = 64 / sizeof(output_t);
  EACH (r, MICRO_M)
    EACH (i, (MICRO_N * PARTS + line - 1) / line) {
      PREFETCH_TO_WRITE(end + r * epilogue->c_row_stride - i * line);
    }
}

// Writes any tile, a run at a time.
INLINE void write_runs(const Epilogue* epilogue, const Tile* tile,
                       const lanes sums[MICRO_M][VECTORS]) {
#pragma nounroll
  for (int r = 0; r < min(tile->rows, MICRO_M); ++r) {
#pragma nounroll
    for (int j = 0; j < min(tile->cols, MICRO_N); j += RUN) {
      write_run(epilogue, tile->row + r, tile->col + j, tile->cols - j, sums[r][j / RUN],
                tile->last);
    }
  }
}
#endif
