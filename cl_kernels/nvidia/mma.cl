// GEMM on the tensor cores of any NVIDIA GPU from sm_80 on. Steps of k pass through a ring of
// stages in local memory, and each warp reads the next slice into registers while it multiplies
// this one.
//
// WARP_M, WARP_N  a warp's share of the tile
// STAGES          the length of the ring

#define SLICES (TILE_K / SLICE)

typedef struct {
  word a[TERMS][STRIPS][4], b[TERMS][WARP_N / 16][4];
} Slice;

typedef struct {
  Loader a, b;
  __local uchar* stages;
  int stage;  // in bytes: the one being read
  uint lane_a, lane_b, sign_b;
} Ring;

INLINE void fill(Ring* ring, int stage, bool whole) {
  if (whole || ring->a.depth_left > 0) {
    fetch(FORM_A, &ring->a, ring->stages + stage, whole);
    fetch(FORM_B, &ring->b, ring->stages + stage, whole);
  }
  close_copy_group();
}

INLINE void read_slice(Slice* to, const Ring* ring, int slice) {
  const uint stage = address_of(ring->stages) + ring->stage;
  EACH (term, TERMS) {
    EACH (i, STRIPS) {
      read_fragment(FORM_A, to->a[term][i], stage + place_in_stage(FORM_A, term), ring->lane_a,
                    16 * i, slice * SLICE, 0);
    }
    EACH (j, WARP_N / 16) {
      read_fragment(FORM_B, to->b[term][j], stage + place_in_stage(FORM_B, term), ring->lane_b,
                    16 * j, slice * SLICE, ring->sign_b);
    }
  }
}

INLINE void multiply_slice(real sums[STRIPS][STRIP / 2], const Slice* slice) {
  EACH (i, STRIPS)
    EACH (turn, WARP_N / 8) {
      // Back and forth, so that each instruction reuses an operand of the one before.
      const int j = i % 2 == 0 ? turn : WARP_N / 8 - 1 - turn;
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
INLINE void multiply_stage(real sums[STRIPS][STRIP / 2], Slice* slice, Ring* ring, bool whole) {
  EACH (s, SLICES) {
    const Slice present = *slice;
    const int spent = ring->stage;
    if (s == SLICES - 1) {
      AWAIT_COPY_GROUPS_BUT(STAGES - 2);
      barrier(CLK_LOCAL_MEM_FENCE);
      ring->stage = spent == (STAGES - 1) * STAGE_BYTES ? 0 : spent + STAGE_BYTES;
    }
    read_slice(slice, ring, (s + 1) % SLICES);
    multiply_slice(sums, &present);
    if (s == SLICES - 1) fill(ring, spent, whole);
  }
}

__kernel __attribute__((reqd_work_group_size(ITEMS, TEAMS, 1))) void gemm(
    const Problem problem, const __global uchar* restrict a, const __global uchar* restrict b,
    __global output_t* c, const __global bias_t* bias, __global uint* scratch) {
  __local uchar stages[TEAMS][STAGES * STAGE_BYTES] __attribute__((aligned(128)));
#if TERMS == 3
  if (!terms_hold(&problem, scratch)) return;
#endif
  const Job job = own_job(&problem);
  a += listed_a(&problem, bias, job.entry) * OPERAND_BYTES;
  b += listed_b(&problem, bias, job.entry) * OPERAND_BYTES;
  const int warp = (int)get_local_id(0) / 32;
  const int row = warp / (TILE_N / WARP_N) * WARP_M, col = warp % (TILE_N / WARP_N) * WARP_N;
  Ring ring = {make_loader(FORM_A, &problem, a, job),
               make_loader(FORM_B, &problem, b, job),
               stages[team_id()],
               0,
               lane_offset(FORM_A, row),
               lane_offset(FORM_B, col),
               sign_of_b(&problem)};
  real sums[STRIPS][STRIP / 2];
  EACH (i, STRIPS)
    EACH (j, STRIP / 2) sums[i][j] = 0;

#pragma unroll 1
  for (int stage = 0; stage < STAGES; ++stage) fill(&ring, stage * STAGE_BYTES, false);
  AWAIT_COPY_GROUPS_BUT(STAGES - 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  Slice slice;
  read_slice(&slice, &ring, 0);

  // Away from the edges, the copies test nothing. Teams must all take the same loop.
  int steps = steps_of(job);
  const bool inside = job.rows == TILE_M && job.cols * PARTS == TILE_N;
  if (inside & (TEAMS == 1) & (A_PITCHED || B_PITCHED)) {
#pragma unroll 1
    for (; ring.a.depth_left >= DEPTH; --steps) multiply_stage(sums, &slice, &ring, true);
  }
#pragma unroll 1
  for (; steps > 0; --steps) multiply_stage(sums, &slice, &ring, false);

  if (!complete_sums(&problem, scratch, job, warp, row, col, 16, sums)) return;
  EACH (i, STRIPS) {
    const Strip strip = strip_at(&problem, c, bias, job, row + 16 * i, col);
    const Bias strip_bias = fetch_bias(&strip);
    start_epilogue(&strip, &strip_bias, sums[i]);
    store_strip(&strip, sums[i]);
  }
}
