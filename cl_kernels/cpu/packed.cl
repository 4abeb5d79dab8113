// GEMM for CPUs. A thread packs all that its job needs: a block of B for the whole width of the
// job, and one block of A after another. The parts before this one bring pack_a, pack_b and
// compute_tile, for one kind of instruction.

// `a` and `b` are where the job starts. If it `has_b`, that is one block, and packed already.
LONG_FUNCTION void compute_job(const Problem* problem, const Job* job, Stint* stint,
                               const __global input_t* a, const __global input_t* b, Destination to,
                               __local lanes* block_a, __local lanes* block_b,
                               __local lanes* carried, bool has_b) {
  const long highest = stint->first * stint->bite;
  const int cols = job->cols;
  Tile tile = {.block_a = block_a,
               .block_b = block_b,
               .panels = CEIL_DIV(cols, MICRO_N),
               .a_row_stride = problem->a.row_stride,
               .a_col_stride = problem->a.col_stride};

  for (long first = stint->block * problem->step_k; first < job->depth; first += problem->step_k) {
#if !CARRY_M && !SPLIT_K
    if (first > 0) continue_from_c(&to);
#endif
    tile.depth = min(problem->step_k, job->depth - first);
    tile.first = first == 0, tile.last = first + tile.depth == job->depth;
    tile.carry = carried;
    if (!has_b) pack_b(block_b, b + first * problem->b.row_stride, problem->b, cols, tile.depth);

    for (long top = highest; top < job->rows; top += BLOCK_M) {
      if (top == stint->next * stint->bite && !take_bite(stint)) break;
      const long rows = min(job->rows, stint->end * stint->bite);
      const int height = up_to(BLOCK_M, rows - top);
      const __global input_t* from = a + top * tile.a_row_stride + first * tile.a_col_stride;
#if USES_TILES
      tile.rows_in_place = is_made_of_squares(from, problem->a, height, tile.depth) ? from : 0;
#elif A_IN_PLACE
      tile.rows_in_place = from;
#endif
      if (!A_IN_PLACE && !tile.rows_in_place)
        pack_a(block_a, from, problem->a, rows - top, tile.depth);
      tile.next_a =
          top + BLOCK_M < rows || tile.last
              ? from + BLOCK_M * tile.a_row_stride
              : a + highest * tile.a_row_stride + (first + tile.depth) * tile.a_col_stride;

      for (tile.i = 0; tile.i * MICRO_M < height; ++tile.i) {
        tile.row = top + tile.i * MICRO_M, tile.rows = height - tile.i * MICRO_M;
        for (tile.j = 0; tile.j < tile.panels; ++tile.j) {
          tile.col = tile.j * MICRO_N, tile.cols = cols - tile.col;
          compute_tile(&tile, &to);
          if (CARRY_M && tile.depth < job->depth) tile.carry += MICRO_M * VECTORS;
        }
      }
    }
    if (!tile.last) next_block(stint);
  }
}

__kernel ONE_THREAD void gemm(Problem problem, const __global input_t* a, const __global input_t* b,
                              __global output_t* c, const __global bias_t* bias,
                              __global uint* scratch EXTRA_BUFFERS) {
  __local lanes block_a[A_BLOCK], block_b[B_BLOCK];
  __local lanes carried[CARRY_M ? CARRY_M * (BLOCK_N / RUN) : 1];
  FIND_EXTRAS(problem);

#if USES_TILES
  acquire_tiles();
#endif
  Job before = {0};
  const __global input_t* b_before = b;
  Hand hand = empty_hand(&problem, scratch);
  for (Stint stint = no_stint(&problem, &hand); find_stint(&stint, &problem, &hand);) {
    const Job job = job_at(&problem, stint.job);
    if (is_void(&job)) continue;
    begin_stint(&stint, &job);
    const __global input_t* own_a = a + listed_a(&problem, bias, job.entry);
    const __global input_t* own_b =
        b + listed_b(&problem, bias, job.entry) + LOCATE(problem.b, job.entry, job.first, job.col);
    const bool has_b = own_b == b_before && job.cols == before.cols && job.depth == before.depth &&
                       job.depth <= problem.step_k;
    before = job, b_before = own_b;
    compute_job(&problem, &job, &stint, own_a + LOCATE(problem.a, job.entry, job.row, job.first),
                own_b, destination_at(&problem, c, bias, scratch, &job, 0, 0), block_a, block_b,
                carried, has_b);
    finish_job(&problem, c, bias, scratch, &job);
  }
#if USES_TILES
  release_tiles();
#endif
}
