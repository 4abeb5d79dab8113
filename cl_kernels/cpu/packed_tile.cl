// What the loops of packed.cl hand to a micro-kernel.
//
// MICRO_M, MICRO_N           the tile of C that lives in registers
// BLOCK_M, BLOCK_N, BLOCK_K  the blocks of A (for the level-1 cache) and B (for level 2)
// A_ALONG_K, B_ALONG_K       whether the operand is nearest to contiguous in k
// A_IN_PLACE                 whether the micro-kernel reads all of A where it is
// B_IN_PLACE                 likewise; B is then in panels (see panels.cl)
// A_DECODED, B_DECODED       whether packed_decode.cl packs that operand
// CARRY_M                    0 if C holds the partial sums between blocks of k. Else they stay in
//                            local memory, which has room for so many rows of BLOCK_N

#define VECTORS (MICRO_N / RUN)

#define EACH_SUM(r, v) \
  EACH (r, MICRO_M)    \
    EACH (v, VECTORS)

// A block of B has B_ABREAST vectors side by side in each step, and such groups lie a pitch apart.
#if B_IN_PLACE
typedef const __global lanes* InB;
#define B_ABREAST (PANEL_LINES / WIDTH)
#else
typedef const __local lanes* InB;
#ifdef UNIT
#define B_ABREAST 1
#else
#define B_ABREAST VECTORS
#endif
#endif
#define VECTOR_OF_B(v, pitch) ((v) / B_ABREAST * (pitch) + (v) % B_ABREAST)

// The product of sliver i of a block of A and panel j of a block of B.
typedef struct {
  const __local lanes* block_a;
  InB block_b;
  long b_pitch;
  const __local lanes* lifts;  // for each vector of B, what its sums start from if A is lifted
  long lifts_pitch;
  long b_ahead;  // the bytes from its part of B to the part that it prefetches
  int b_share;   // of 256 bytes that it reads, how many it prefetches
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

INLINE InB panel_of_b(const Tile* tile) {
  return tile->block_b + tile->j * (VECTORS / B_ABREAST) * tile->b_pitch;
}

// If B is in place, a job's slivers share out the prefetching of its next block, so that memory
// works as steadily as they do. This moves `ahead` on by so many steps' share.
INLINE void prefetch_b(size_t* ahead, const Tile* tile, int steps) {
#if B_IN_PLACE
  const size_t end = *ahead + steps * tile->b_share / 4;
#pragma nounroll
  for (size_t at = *ahead; at < end; at += 64)
    EACH (g, VECTORS / B_ABREAST) PREFETCH_NEAR(at + g * tile->b_pitch * sizeof(lanes));
  *ahead = end;
#endif
}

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
