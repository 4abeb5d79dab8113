// GEMM for any GPU where C has few rows or columns, and the time goes on reading the broad operand.
// Each element of that is read once, by the one work-item that multiplies it, and a whole step
// ahead. Work-items share out k as well as C, and add up their sums at the end, in a fixed order.

// Thin lines are multiplied, and their sums gathered, in bunches. Those outside C are left out, so
// that one program serves many sizes.
#define BUNCH (THIN < 4 ? THIN : 4)
#define BUNCHES (THIN / BUNCH)

typedef real LineSums[SHARE * PARTS];

// Adds one thin element times step p of the block.
INLINE void multiply_line(LineSums sums, const real* thin, const real* block, int p) {
  UNROLL(j, SHARE, accumulate(sums + j * PARTS, thin, block + place_in_block(BROAD_ALONG_K, j, p)));
}

INLINE void multiply_bunch(LineSums* sums, const real* block, const __local lanes* thin) {
  real runs[BUNCH][WIDTH];
  UNROLL(i, BUNCH, WIDE(vstore)(thin[i * THIN_PITCH], 0, runs[i]));
  UNROLL(p, RUN, UNROLL(i, BUNCH, multiply_line(sums[i], &runs[i][p * PARTS], block, p)));
}

INLINE void multiply_block(LineSums* sums, const real* block, const __local lanes* thin,
                           int outers) {
  UNROLL(bunch, BUNCHES, {
    if (bunch == 0 || bunch * BUNCH < outers)
      multiply_bunch(sums + bunch * BUNCH, block, thin + bunch * BUNCH * THIN_PITCH);
  });
}

// One lane's sums of one bunch, laid out as in C.
#define SLAB_RUNS (BUNCH * BROAD / RUN)
#define SLAB_ACROSS (THIN_IS_A ? BROAD : BUNCH)

INLINE void fill_slab(__local real* slab, LineSums* sums) {
  UNROLL(i, BUNCH, {
    UNROLL(j, SHARE * PARTS, {
      const int outer = broad_outer(j / PARTS);
      slab[(THIN_IS_A ? i * BROAD + outer : outer * BUNCH + i) * PARTS + j % PARTS] = sums[i][j];
    });
  });
}

KERNEL_IN_GROUPS(ITEMS, 1)
void gemm(Problem problem, const __global input_t* restrict a, const __global input_t* restrict b,
          __global output_t* c, const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local lanes thin_tiles[2][THIN * THIN_PITCH];
  __local lanes slabs[LANES_K][SLAB_RUNS + 1];
  FIND_EXTRAS(problem);

  const Job job = own_job(&problem);
  if (is_void(&job)) return;
  a += listed_a(&problem, bias, job.entry), b += listed_b(&problem, bias, job.entry);
  Side thin = side_of(THIN_IS_A, &problem, a, b, &job);
  const Side broad = side_of(!THIN_IS_A, &problem, a, b, &job);
  Stream streams[BROAD_STREAMS];
  start_broad(streams, &broad);
  input_lanes next_thin[THIN_LOADS], next_blocks[BLOCKS][SHARE];
  LineSums sums[THIN];
  UNROLL(i, THIN, UNROLL(j, SHARE * PARTS, sums[i][j] = 0));

  // The tail of k goes first, so that the main loop has no edge to mind.
  const int depth = job.depth, tail = (depth - 1) % TILE_K + 1;
  fetch_thin(&thin, next_thin, true, tail);
  UNROLL(u, BLOCKS, fetch_broad(streams, &broad, next_blocks[u], u, true, tail));
  advance_broad(streams, &broad, tail);

  for (int left = (depth - 1) / TILE_K, stage = 0; left >= 0; --left, stage ^= 1) {
    stash_thin(&thin, next_thin, thin_tiles[stage]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left > 0) fetch_thin(&thin, next_thin, false, TILE_K);
    const __local lanes* runs = ALIGNED(const __local, lanes, thin_tiles[stage] + lane_along_k());
    UNROLL(u, BLOCKS, {
      real block[SHARE * WIDTH];
      widen_block(block, next_blocks[u], &broad, SHARE);
      if (left > 0) fetch_broad(streams, &broad, next_blocks[u], u, false, TILE_K);
      multiply_block(sums, block, runs + u * LANES_K, thin.outers);
    });
    advance_broad(streams, &broad, TILE_K);
  }

  const Destination to = destination_at(&problem, c, bias, scratch, &job, 0, 0);
#pragma unroll 1
  for (int bunch = 0; bunch * BUNCH < thin.outers; ++bunch) {
    UNROLL(each, BUNCHES, {
      if (each == bunch) fill_slab((__local real*)slabs[lane_along_k()], sums + each * BUNCH);
    });
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = get_local_id(0); run < SLAB_RUNS; run += ITEMS) {
      lanes total = 0;
#pragma unroll 8
      for (int lane = 0; lane < LANES_K; ++lane)
        total += *ALIGNED(__local, lanes, &slabs[lane][run]);
      const int row = run * RUN / SLAB_ACROSS + (THIN_IS_A ? bunch * BUNCH : 0);
      const int col = run * RUN % SLAB_ACROSS + (THIN_IS_A ? 0 : bunch * BUNCH);
      if (row < job.rows && col < job.cols) deliver_run(&to, row, col, job.cols - col, total);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
