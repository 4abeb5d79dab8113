// GEMM for CPUs. A thread packs all that its job needs: a block of B for the whole width of the
// job, and one block of A after another. The parts before this one bring pack_a, pack_b and
// compute_tile, for one kind of instruction.

// Has the tiles read this block of B, from the job's step `first` on.
INLINE void take_b(Tile* tile, __local lanes* block, const Problem* problem, const Job* job,
                   const __global input_t* b, long first, bool is_packed) {
  const long p = job->first + first;
#if B_IN_PLACE
  tile->block_b = (InB)(b + LOCATE(problem->b, job->entry, 0, job->col) + p * PANEL_LINES);
  tile->b_pitch = problem->b.col_stride * PANEL_LINES * sizeof(input_t) / sizeof(lanes);
  tile->lifts = block, tile->lifts_pitch = 1;
  if (!is_packed) find_lifts(block, tile, job->cols);
#else
  tile->block_b = block, tile->b_pitch = PITCH_OF_B(tile->depth);
  tile->lifts = block + tile->b_pitch - 1, tile->lifts_pitch = tile->b_pitch;
  if (is_packed) return;
#if B_DECODED
  const Corner corner = {problem, (const __global uchar*)b, job->entry, job->col, p};
  decode_b(block, corner, job->cols, tile->depth);
#else
  pack_b(block, b + LOCATE(problem->b, job->entry, p, job->col), problem->b, job->cols,
         tile->depth);
#endif
#endif
}

// Gives a sliver its share of the block of B that comes next: of this job, or of its neighbour. A
// job's only sliver has no others to share with, and just reads ahead of itself.
INLINE void share_prefetches(Tile* tile, const Problem* problem, const Job* job, long first) {
  const long next = tile->last ? job->cols * problem->b.col_stride - first * PANEL_LINES
                               : tile->depth * PANEL_LINES;
  const long bytes = tile->depth * PANEL_LINES * sizeof(input_t);
  tile->b_ahead = next * sizeof(input_t) + tile->row / MICRO_M * tile->b_share * bytes / 256;
  if (job->rows <= MICRO_M) tile->b_ahead = 2048;
}

// If the job `has_b`, that is one block, and packed already.
LONG_FUNCTION void compute_job(const Problem* problem, const Job* job, Stint* stint,
                               const __global input_t* a, const __global input_t* b, Destination to,
                               __local lanes* block_a, __local lanes* block_b,
                               __local lanes* carried, bool has_b) {
  const long highest = stint->first * stint->bite;
  const int cols = job->cols;
  Tile tile = {.block_a = block_a, .panels = CEIL_DIV(cols, MICRO_N)};
  if (B_IN_PLACE) tile.b_share = CEIL_DIV(256L, CEIL_DIV(job->rows, MICRO_M));
  // An A that is decoded does its own prefetching.
  if (!A_DECODED) {
    a += LOCATE(problem->a, job->entry, job->row, job->first);
    tile.a_row_stride = problem->a.row_stride, tile.a_col_stride = problem->a.col_stride;
  }

  for (long first = stint->block * problem->step_k; first < job->depth; first += problem->step_k) {
#if !CARRY_M && !SPLIT_K
    if (first > 0) continue_from_c(&to);
#endif
    tile.depth = min(problem->step_k, job->depth - first);
    tile.first = first == 0, tile.last = first + tile.depth == job->depth;
    tile.carry = carried;
    take_b(&tile, block_b, problem, job, b, first, has_b);

    for (long top = highest; top < job->rows; top += BLOCK_M) {
      if (top == stint->next * stint->bite && !take_bite(stint)) break;
      const long rows = min(job->rows, stint->end * stint->bite);
      const int height = up_to(BLOCK_M, rows - top);
      const __global input_t* from = a + top * tile.a_row_stride + first * tile.a_col_stride;
#if A_DECODED
      const Corner corner = {problem, (const __global uchar*)a, job->entry, job->row + top,
                             job->first + first};
      decode_a(block_a, corner, height, tile.depth);
#else
#if USES_TILES
      tile.rows_in_place = is_made_of_squares(from, problem->a, height, tile.depth) ? from : 0;
#elif A_IN_PLACE
      tile.rows_in_place = from;
#endif
      if (!A_IN_PLACE && !tile.rows_in_place)
        pack_a(block_a, from, problem->a, rows - top, tile.depth);
#endif
      tile.next_a =
          top + BLOCK_M < rows || tile.last
              ? from + BLOCK_M * tile.a_row_stride
              : a + highest * tile.a_row_stride + (first + tile.depth) * tile.a_col_stride;

      for (tile.i = 0; tile.i * MICRO_M < height; ++tile.i) {
        tile.row = top + tile.i * MICRO_M, tile.rows = height - tile.i * MICRO_M;
        if (B_IN_PLACE) share_prefetches(&tile, problem, job, first);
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

// Entries that share a B may yet have their own scales.
INLINE bool have_one_b(const Problem* problem, const Job* x, const Job* y) {
  const bool is_shared = !(B_DECODED & HAS_EXTRAS) && problem->b.batch_stride == 0;
  return (is_shared || x->entry == y->entry) && x->col == y->col && x->cols == y->cols &&
         x->first == y->first && x->depth == y->depth;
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
    const __global input_t* own_b = b + listed_b(&problem, bias, job.entry);
    const bool has_b =
        own_b == b_before && job.depth <= problem.step_k && have_one_b(&problem, &job, &before);
    before = job, b_before = own_b;
    compute_job(&problem, &job, &stint, a + listed_a(&problem, bias, job.entry), own_b,
                destination_at(&problem, c, bias, scratch, &job, 0, 0), block_a, block_b, carried,
                has_b);
    finish_job(&problem, c, bias, scratch, &job);
  }
#if USES_TILES
  release_tiles();
#endif
}
