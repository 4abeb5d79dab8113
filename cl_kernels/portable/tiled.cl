// GEMM for any GPU. Local tiles are double-buffered, which leaves one barrier for each TILE_K
// steps. Each span of k is summed in order.
//
// TILE_M, TILE_N, TILE_K  a work-group's tile of C, and the steps of k that it loads at a time
// ITEM_M, ITEM_N          a work-item's share of that tile, in runs that are spread out over it
// LANES_M, LANES_N        how neighbouring work-items are arranged: a warp's or wavefront's shape
// READS_AHEAD             whether the fragments in registers are double-buffered too
// CAN_STAND_BY            whether, given exponents, it runs only if a product of bf16 terms cannot

// An item's elements of A and B at one step of k.
typedef struct {
  real a[ITEM_M * PARTS], b[ITEM_N * PARTS];
} Fragments;

INLINE void read_fragments(Fragments* to, const __local lanes* a, const __local lanes* b, int p) {
  a = ALIGNED(const __local, lanes, a) + p * PITCH(TILE_M);
  b = ALIGNED(const __local, lanes, b) + p * PITCH(TILE_N);
  UNROLL(i, ITEM_M / RUN, WIDE(vstore)(a[i * LANES_M], i, to->a));
  UNROLL(j, ITEM_N / RUN, WIDE(vstore)(b[j * LANES_N], j, to->b));
}

INLINE void multiply(Sums sums, const Fragments* x) {
  UNROLL(i, ITEM_M, {
    UNROLL(j, ITEM_N, accumulate(&sums[i][j * PARTS], &x->a[i * PARTS], &x->b[j * PARTS]));
  });
}

KERNEL_IN_GROUPS(ITEMS, TEAMS)
void gemm(Problem problem, const __global input_t* restrict a, const __global input_t* restrict b,
          __global output_t* c, const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local lanes tiles_a[TEAMS][2][TILE_K * PITCH(TILE_M)];
  __local lanes tiles_b[TEAMS][2][TILE_K * PITCH(TILE_N)];
  __local lanes(*tile_a)[TILE_K * PITCH(TILE_M)] = tiles_a[team_id()];
  __local lanes(*tile_b)[TILE_K * PITCH(TILE_N)] = tiles_b[team_id()];
  FIND_EXTRAS(problem);

#if CAN_STAND_BY
  if (problem.exponents >= 0 && terms_hold(&problem, scratch)) return;
#endif
  const Job job = own_job(&problem);
  if (is_void(&job)) return;
  a += listed_a(&problem, bias, job.entry), b += listed_b(&problem, bias, job.entry);

  // Lanes zigzag over their warp's tile, so that neighbours read the same local words.
  const int id = get_local_id(0), warp = id / (LANES_M * LANES_N), lane = id % (LANES_M * LANES_N);
  const int warps_n = TILE_N / (ITEM_N * LANES_N), pair = LANES_M % 2 == 0 ? 2 : 1;
  const int run_m =
      warp / warps_n * LANES_M * (ITEM_M / RUN) + lane / (pair * LANES_N) * pair + lane % pair;
  const int run_n = warp % warps_n * LANES_N * (ITEM_N / RUN) + lane / pair % LANES_N;

  const Side side_a = side_of(true, &problem, a, b, &job);
  const Side side_b = side_of(false, &problem, a, b, &job);
  Loader loader_a, loader_b;
  start_loader(&loader_a, &side_a, TILE_M);
  start_loader(&loader_b, &side_b, TILE_N);
  input_lanes next_a[LOADS(TILE_M)], next_b[LOADS(TILE_N)];
  Fragments fragments[1 + READS_AHEAD];
  Sums sums;
  clear(sums);

  // The tail of k goes first, so that the main loop has no edge to mind.
  const int stages = (job.depth + TILE_K - 1) / TILE_K, tail = (job.depth - 1) % TILE_K + 1;
  fetch(&loader_a, next_a, true, tail);
  fetch(&loader_b, next_b, true, tail);
  stash(&loader_a, next_a, tile_a[0]);
  stash(&loader_b, next_b, tile_b[0]);
  barrier(CLK_LOCAL_MEM_FENCE);
  read_fragments(&fragments[0], tile_a[0] + run_m, tile_b[0] + run_n, 0);

  for (int left = stages, stage = 0; left > 0; --left) {
    if (left > 1) {
      fetch(&loader_a, next_a, false, TILE_K);
      fetch(&loader_b, next_b, false, TILE_K);
    }
    UNROLL(p, TILE_K, {
      if (p == TILE_K - 1) {
        stage ^= 1;
        stash(&loader_a, next_a, tile_a[stage]);
        stash(&loader_b, next_b, tile_b[stage]);
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      const int next = (p + 1) % TILE_K;
      if (!READS_AHEAD) multiply(sums, &fragments[0]);
      read_fragments(&fragments[next & READS_AHEAD], tile_a[stage] + run_m, tile_b[stage] + run_n,
                     next);
      if (READS_AHEAD) multiply(sums, &fragments[p & READS_AHEAD]);
    });
  }

  const int row = run_m * RUN, col = run_n * RUN;
  const Destination to = destination_at(&problem, c, bias, scratch, &job, row, col);
  deliver_sums(&to, sums, job.rows - row, job.cols - col, LANES_M, LANES_N);
}
