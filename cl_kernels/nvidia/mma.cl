// GEMM on the tensor cores of any NVIDIA GPU from sm_80 on. Steps of k pass through a ring of
// stages in local memory, and each warp reads the next slice into registers while it multiplies
// this one.
//
// WARP_M, WARP_N    a warp's share of the tile
// GRAIN_M, GRAIN_N  if not 0, a strip and a block for each warp; a job may have any number of them
// SPANS_IN_STEP     from so many spans on, jobs of all sizes keep in step
// STAGES            the length of the ring

#define SLICES (TILE_K / SLICE)
#define BLOCKS (WARP_N / 8)

// The warps take the tile's strips in turn, and with a grain its blocks too. So they have equal
// shares of a smaller tile.
#define WARPS_N (TILE_N / WARP_N)
#define STRIP_SPACING (16 * TILE_M / WARP_M)

// How many of its strips, and of their blocks, each warp has to compute. Always constants.
typedef struct {
  int strips, blocks;
} Share;

typedef struct {
  word a[TERMS][STRIPS][4], b[TERMS][WARP_N / 16][4];
} Slice;

typedef struct {
  Loader a, b;
  __local uchar* stages;
  int stage;  // in bytes: the one being read
  uint lane_a, lane_b, sign_b;
} Ring;

INLINE void fill(Ring* ring, int stage, Share share, bool whole) {
  const int cols = GRAIN_N ? share.blocks * BLOCK_SPACING : TILE_N;
  fetch(FORM_A, &ring->a, ring->stages + stage, share.strips * STRIP_SPACING, whole);
  fetch(FORM_B, &ring->b, ring->stages + stage, cols / ELEMENT_PARTS, whole);
}

INLINE void read_slice(Slice* to, const Ring* ring, int slice, Share share) {
  const uint stage = address_of(ring->stages) + ring->stage;
  EACH (term, TERMS) {
    EACH (i, STRIPS) {
      if (i >= share.strips) continue;
      read_fragment(FORM_A, to->a[term][i], stage + place_in_stage(FORM_A, term), ring->lane_a,
                    STRIP_SPACING * i, slice * SLICE, 0);
    }
    EACH (j, BLOCKS / 2) {
      if (2 * j >= share.blocks) continue;
      read_fragment(FORM_B, to->b[term][j], stage + place_in_stage(FORM_B, term), ring->lane_b,
                    2 * BLOCK_SPACING * j, slice * SLICE, ring->sign_b);
    }
  }
}

INLINE void multiply_slice(Strips sums, const Slice* slice, Share share) {
  EACH (i, STRIPS)
    EACH (turn, BLOCKS) {
      // Back and forth, so that each instruction reuses an operand of the one before.
      const int j = i % 2 == 0 ? turn : BLOCKS - 1 - turn;
      if (i >= share.strips || j >= share.blocks) continue;
#if TERMS == 1
      multiply_in_warp(&sums[i][4 * j], slice->a[0][i], &slice->b[0][j / 2][j % 2 * 2]);
#else
      real leading[4] = {0, 0, 0, 0}, small[4] = {0, 0, 0, 0};
#define PRODUCT(s, t) multiply_in_warp(small, slice->a[s][i], &slice->b[t][j / 2][j % 2 * 2]);
      EACH_SMALL_PRODUCT(PRODUCT)
      multiply_in_warp(leading, slice->a[0][i], &slice->b[0][j / 2][j % 2 * 2]);
      EACH (e, 4) sums[i][4 * j + e] += leading[e] + small[e];
#endif
    }
}

// Multiplies one stage, whose first slice is in `slice`, and refills it.
INLINE void multiply_stage(Strips sums, Slice* slice, Ring* ring, Share share, bool whole) {
  EACH (s, SLICES) {
    const Slice present = *slice;
    const int spent = ring->stage;
    if (s == SLICES - 1) {
      AWAIT_COPY_GROUPS_BUT(STAGES - 2);
      barrier(CLK_LOCAL_MEM_FENCE);
      ring->stage = spent == (STAGES - 1) * STAGE_BYTES ? 0 : spent + STAGE_BYTES;
    }
    read_slice(slice, ring, (s + 1) % SLICES, share);
    multiply_slice(sums, &present, share);
    if (s == SLICES - 1) {
      // The products of f64 are slow enough to hide copies that do nothing, if no branch parts
      // them.
      if (whole | DOUBLE | (ring->a.depth_left > 0)) fill(ring, spent, share, whole);
      close_copy_group();
    }
  }
}

INLINE void multiply_job(Strips sums, Ring* ring, Job job, Share share) {
  Slice slice;
  read_slice(&slice, ring, 0, share);
  int steps = steps_of(job);
#if !DOUBLE && TEAMS == 1
  // Away from the edges, the copies test nothing. Teams would not all take the same loop.
  const bool inside = job.rows == TILE_M && job.cols * PARTS == TILE_N;
  if (inside && (is_copied_ahead(FORM_A) || is_copied_ahead(FORM_B))) {
#pragma unroll 1
    for (; ring->a.depth_left >= DEPTH; --steps) multiply_stage(sums, &slice, ring, share, true);
  }
#endif
#pragma unroll 1
  for (; steps > 0; --steps) multiply_stage(sums, &slice, ring, share, false);
}

// Each size of tile has a loop of its own, since tests inside one would keep the compiler from
// spreading the reads among the products. There are at most 16 sizes, and macros spell them out:
// compilers decline to unroll so much.
#define GRAINS_M (GRAIN_M ? STRIPS : 1)
#define GRAINS_N (GRAIN_N ? BLOCKS : 1)

// Smaller tiles run ahead. Where many spans stream through the level-2 cache at once, what they
// read would leave it before their neighbours came. So there all go as the first, which is largest.
INLINE int size_to_compute(const Problem* problem, Job job) {
  if (!GROUPED && is_cut(&job) && problem->schedule.spans >= SPANS_IN_STEP)
    job = job_at(problem, 0);
  return (job.rows - 1) / (JOB_M / GRAINS_M) * GRAINS_N + (job.cols - 1) / (JOB_N / GRAINS_N);
}

INLINE void multiply_by_size(Strips sums, Ring* ring, Job job, int size) {
#define SIZE(n)                                                                       \
  if ((n) < GRAINS_M * GRAINS_N - 1 ? size == (n) : (n) == GRAINS_M * GRAINS_N - 1) { \
    const Share share = {((n) / GRAINS_N + 1) * STRIPS / GRAINS_M,                    \
                         ((n) % GRAINS_N + 1) * BLOCKS / GRAINS_N};                   \
    multiply_job(sums, ring, job, share);                                             \
    return;                                                                           \
  }
#define FOUR_SIZES(n) SIZE(n) SIZE(n + 1) SIZE(n + 2) SIZE(n + 3)
  FOUR_SIZES(0) FOUR_SIZES(4) FOUR_SIZES(8) FOUR_SIZES(12)
}

__kernel __attribute__((reqd_work_group_size(ITEMS, TEAMS, 1))) void gemm(
    Problem problem, const __global uchar* restrict a, const __global uchar* restrict b,
    __global output_t* c, const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local uchar stages[TEAMS][STAGES * STAGE_BYTES] __attribute__((aligned(128)));
  FIND_EXTRAS(problem);
#if TERMS == 3
  if (!terms_hold(&problem, scratch)) return;
#endif
  const Job job = own_job(&problem);
  if (is_void(&job)) return;
  a += listed_a(&problem, bias, job.entry) * OPERAND_BYTES;
  b += listed_b(&problem, bias, job.entry) * OPERAND_BYTES;
  const int warp = (int)get_local_id(0) / 32;
  const int row = warp / WARPS_N * 16, col = warp % WARPS_N * (GRAIN_N ? 8 : WARP_N);
  Ring ring = {make_loader(FORM_A, &problem, a, job),
               make_loader(FORM_B, &problem, b, job),
               stages[team_id()],
               0,
               lane_offset(FORM_A, row),
               lane_offset(FORM_B, col),
               sign_of_b(&problem)};
  Strips sums;
  EACH (i, STRIPS)
    EACH (j, STRIP / 2) sums[i][j] = 0;

#pragma unroll 1
  for (int stage = 0; stage < STAGES; ++stage) {
    if (ring.a.depth_left > 0) fill(&ring, stage * STAGE_BYTES, (Share){STRIPS, BLOCKS}, false);
    close_copy_group();
  }
  AWAIT_COPY_GROUPS_BUT(STAGES - 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  multiply_by_size(sums, &ring, job, size_to_compute(&problem, job));

  if (!complete_sums(&problem, scratch, job, warp, row, col, STRIP_SPACING, sums)) return;
  EACH (i, STRIPS) {
    const Strip strip = strip_at(&problem, c, bias, job, row + STRIP_SPACING * i, col);
    const Bias strip_bias = fetch_bias(&strip);
    start_epilogue(&strip, &strip_bias, sums[i]);
    store_strip(&strip, sums[i]);
  }
}
