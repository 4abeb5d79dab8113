// GEMM for where a copy in local memory gains nothing: the matrices are small, or that memory is a
// part of the global one. Each work-item reads its own operands, and leaves it to the cache that
// its neighbours want them too. There is no barrier. Each span of k is summed in order.
//
// TILE_M, TILE_N  a work-group's tile of C
// ITEM_M, ITEM_N  a work-item's share of that tile, in runs that are spread out over it

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)
#define ITEMS (ITEMS_M * ITEMS_N)
#define STREAMS_A STREAMS(A_ALONG_K, ITEM_M)
#define STREAMS_B STREAMS(B_ALONG_K, ITEM_N)

INLINE void start_streams(Stream* streams, const Side* side, int lines, int first, int spacing) {
  UNROLL(s, STREAMS(side->along_k, lines), {
    const int line = side->along_k ? s : s * RUN;
    start_stream(&streams[s], side, first + line / RUN * spacing * RUN + line % RUN, 0);
  });
}

INLINE void take_block(real* block, Stream* streams, const Side* side, int lines, int steps) {
  input_lanes runs[ITEM_M > ITEM_N ? ITEM_M : ITEM_N];
  read_block(runs, streams, side, lines, 0, steps);
  widen_block(block, runs, side, lines);
  UNROLL(s, STREAMS(side->along_k, lines), advance(&streams[s], side, steps));
}

INLINE void multiply_step(Sums sums, const real* a, const real* b, int p) {
  UNROLL(i, ITEM_M, {
    const real* x = a + place_in_block(A_ALONG_K, i, p);
    UNROLL(j, ITEM_N, accumulate(&sums[i][j * PARTS], x, b + place_in_block(B_ALONG_K, j, p)));
  });
}

INLINE void multiply_blocks(Sums sums, Stream* streams_a, const Side* side_a, Stream* streams_b,
                            const Side* side_b, int steps) {
  real a[ITEM_M * WIDTH], b[ITEM_N * WIDTH];
  take_block(a, streams_a, side_a, ITEM_M, steps);
  take_block(b, streams_b, side_b, ITEM_N, steps);
  UNROLL(p, RUN, multiply_step(sums, a, b, p));
}

KERNEL_IN_GROUPS(ITEMS, TEAMS)
void gemm(Problem problem, const __global input_t* restrict a, const __global input_t* restrict b,
          __global output_t* c, const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  FIND_EXTRAS(problem);
  const Job job = own_job(&problem);
  if (is_void(&job)) return;
  a += listed_a(&problem, bias, job.entry), b += listed_b(&problem, bias, job.entry);
  const int id = get_local_id(0), row = id / ITEMS_N * RUN, col = id % ITEMS_N * RUN;
  if (row >= job.rows || col >= job.cols) return;

  const Side side_a = side_of(true, &problem, a, b, &job);
  const Side side_b = side_of(false, &problem, a, b, &job);
  Stream streams_a[STREAMS_A], streams_b[STREAMS_B];
  start_streams(streams_a, &side_a, ITEM_M, row, ITEMS_M);
  start_streams(streams_b, &side_b, ITEM_N, col, ITEMS_N);
  Sums sums;
  clear(sums);

  // The tail of k goes first, as in tiled, which so gives the same bits.
  const int depth = job.depth;
  if (depth % RUN != 0) multiply_blocks(sums, streams_a, &side_a, streams_b, &side_b, depth % RUN);
#pragma unroll 1
  for (int left = depth / RUN; left > 0; --left)
    multiply_blocks(sums, streams_a, &side_a, streams_b, &side_b, RUN);

  const Destination to = destination_at(&problem, c, bias, scratch, &job, row, col);
  deliver_sums(&to, sums, job.rows - row, job.cols - col, ITEMS_M, ITEMS_N);
}
