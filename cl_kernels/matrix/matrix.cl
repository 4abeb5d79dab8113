// GEMM on any unit that multiplies small blocks. While the sub-groups multiply one stage, the next
// is on its way into registers, from where it goes to the other half of local memory. That leaves
// one barrier for each TILE_K steps.
//
// TILE_M, TILE_N, TILE_K   a work-group's tile of C, and a stage's steps of k
// WARP_M, WARP_N           a sub-group's share of that tile
// BLOCK_M, BLOCK_N, SLICE  the unit's block of C, and the chunks of k that it takes at a time
//
// The unit's part comes before this one. It tells a work-item:
//
// own_slot_a, own_slot_b      where its share of a block's factors starts, in a stage
// read_a, read_b              how to read that share, a fragment_a or fragment_b
// multiply_block              how to add their product to its share of the block's sums
// row_in_block, col_in_block  where the first run of those sums lies in the block
// RUN_SPACING                 how far to the right of that any second one does
//
// Vendors' instructions give a work-item a part of one column, and C is written in runs along its
// rows. So each unit hands them B first, and they compute the transpose.

#define BLOCKS_M (WARP_M / BLOCK_M)
#define BLOCKS_N (WARP_N / BLOCK_N)

INLINE void multiply_slice(block_sums sums[BLOCKS_M][BLOCKS_N], const __local uint4* a,
                           const __local uint4* b) {
  fragment_b of_b[BLOCKS_N];
  UNROLL(j, BLOCKS_N, of_b[j] = read_b(b + slot_of(OF_B, j * BLOCK_N, 0)));
  UNROLL(i, BLOCKS_M, {
    const fragment_a of_a = read_a(a + slot_of(OF_A, i * BLOCK_M, 0));
    UNROLL(j, BLOCKS_N, sums[i][j] = multiply_block(of_a, of_b[j], sums[i][j]));
  });
}

// Left to itself, AMD's compiler waits for what is being fetched before it has multiplied.
INLINE void keep_order(void) {
#ifdef __AMDGCN__
  __builtin_amdgcn_sched_barrier(0);
#endif
}

INLINE void multiply_stage(block_sums sums[BLOCKS_M][BLOCKS_N], const __local uint4* a,
                           const __local uint4* b, int stage) {
  a = ALIGNED(const __local, uint4, a + stage * STAGE_SLOTS(OF_A));
  b = ALIGNED(const __local, uint4, b + stage * STAGE_SLOTS(OF_B));
  keep_order();
  UNROLL(slice, CHUNKS / SLICE, {
    multiply_slice(sums, a + slot_of(OF_A, 0, slice * SLICE), b + slot_of(OF_B, 0, slice * SLICE));
  });
  keep_order();
}

// C has `cols` columns from the work-item's first on.
INLINE void deliver_row(const Destination* to, int row, int cols, const block_sums* sums) {
  UNROLL(j, BLOCKS_N, UNROLL(run, BLOCK_RUNS, {
           const int col = j * BLOCK_N + run * RUN_SPACING;
           if (col < cols) deliver_run(to, row, col, cols - col, run_of(sums[j], run));
         }));
}

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) IN_SUB_GROUPS void gemm(
    Problem problem, const __global input_t* restrict a, const __global input_t* restrict b,
    __global output_t* c, const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local uint4 stages_a[2 * STAGE_SLOTS(OF_A)], stages_b[2 * STAGE_SLOTS(OF_B)];
  FIND_EXTRAS(problem);
  const Job job = own_job(&problem);
  if (is_void(&job)) return;
  a += listed_a(&problem, bias, job.entry), b += listed_b(&problem, bias, job.entry);
  const uint warp_row = own_warp() / (TILE_N / WARP_N) * WARP_M;
  const uint warp_col = own_warp() % (TILE_N / WARP_N) * WARP_N;
  const __local uint4* own_a = stages_a + (slot_of(OF_A, warp_row, 0) + own_slot_a());
  const __local uint4* own_b = stages_b + (slot_of(OF_B, warp_col, 0) + own_slot_b());
  Mover of_a = make_mover(OF_A, a + LOCATE(problem.a, job.entry, job.row, job.first),
                          problem.a.row_stride, problem.a.col_stride, job.rows, stages_a);
  Mover of_b = make_mover(OF_B, b + LOCATE(problem.b, job.entry, job.first, job.col),
                          problem.b.col_stride, problem.b.row_stride, job.cols, stages_b);
  uint4 next_a[MOVES(OF_A)], next_b[MOVES(OF_B)];
  block_sums sums[BLOCKS_M][BLOCKS_N];
  UNROLL(i, BLOCKS_M, UNROLL(j, BLOCKS_N, sums[i][j] = 0));

  // The last stage goes first, so that the main loop has no edge of k to mind.
  const int last = (job.depth - 1) / TILE_K * TILE_K;
  int stage = 0;
  fetch_last(OF_A, &of_a, next_a, last, job.depth - last);
  fetch_last(OF_B, &of_b, next_b, last, job.depth - last);
  stash(OF_A, &of_a, next_a, stage);
  stash(OF_B, &of_b, next_b, stage);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int left = last; left > 0; left -= TILE_K) {
    fetch_next(OF_A, &of_a, next_a);
    fetch_next(OF_B, &of_b, next_b);
    multiply_stage(sums, own_a, own_b, stage);
    stage ^= 1;
    stash(OF_A, &of_a, next_a, stage);
    stash(OF_B, &of_b, next_b, stage);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  multiply_stage(sums, own_a, own_b, stage);

  const int row = warp_row + row_in_block(), col = warp_col + col_in_block();
  const Destination to = destination_at(&problem, c, bias, scratch, &job, row, col);
  UNROLL(i, BLOCKS_M, {
    if (row + i * BLOCK_M < job.rows) deliver_row(&to, i * BLOCK_M, job.cols - col, sums[i]);
  });
}
