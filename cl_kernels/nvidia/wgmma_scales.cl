// The scales of blocks in wgmma.cl. They may have any strides, which the copy engine cannot follow.
// So the warps beside its loader take the steps in turn, and each brings its step's scales into a
// slot of its own. The tensor cores leave local memory little time for anything else, so a slot is
// laid out for the fewest reads.
//
// ROW_SCALES  those of A in a slot: one for each row of the tile, or none
// COL_SCALES  those of B: one for each GRAIN columns, or none
// GRAIN       1, or a multiple of 8 columns that always share a scale

#define HAS_BLOCK_SCALES (ROW_SCALES + COL_SCALES > 0)
#define BY_COLUMNS (COL_SCALES == TILE_N)
#define SLOT_PITCH (ROW_SCALES + (COL_SCALES + 3) / 4 * 4)

INLINE __local float* slot_of(Ring ring) { return ring.slots + ring.slot * SLOT_PITCH; }

// A lane's rows are neighbours in a slot. So are two of its pairs of columns.
INLINE int place_of_row(uint row) {
  const uint warp = row / (64 * STRIPS) * 4 + row / 16 % 4, strip = row / 64 % STRIPS;
  return ((warp * 8 + row % 8) * STRIPS + strip) * 2 + row / 8 % 2;
}

INLINE int place_of_grain(uint i) {
  return ROW_SCALES + (BY_COLUMNS ? i / 16 * 16 + i / 2 % 4 * 4 + i / 8 % 2 * 2 + i % 2 : i);
}

#if HAS_BLOCK_SCALES
INLINE void load_scales(const Problem* problem, Ring ring, uint slot) {
  // The step that used the slot last. A new barrier counts as just flipped.
  Ring last = ring;
  last.stage = slot, last.phase = 1;
  Cursor cursor = {0};
  EACH_JOB (index, problem) {
    const Job job = job_from(problem, index, &cursor);
    if (GROUPED && job.rows == 0) continue;
    const int steps = steps_of(job);
#pragma unroll 1
    for (int step = 0; step < steps + BESIDE_STEPS; ++step, advance(&ring)) {
      if (ring.slot != slot) continue;
      const uint p = job.first + min(step, steps - 1) * DEPTH;
      float of_a[ROW_SCALES / 32 + 1], of_b[COL_SCALES / 32 + 1];
      EACH (i, ROW_SCALES / 32) {
        const uint row = job.row + min(32 * i + lane_id(), job.rows - 1);
        of_a[i] = block_scale_of_a(problem, job.entry, row, p);
      }
      EACH (i, (COL_SCALES + 31) / 32) {
        const uint col = job.col + min((32 * i + lane_id()) * GRAIN, job.cols - 1);
        of_b[i] = block_scale_of_b(problem, job.entry, col, p);
      }
      await_phase(empty(last), last.phase);
      EACH (i, ROW_SCALES / 32) slot_of(ring)[place_of_row(32 * i + lane_id())] = of_a[i];
      EACH (i, (COL_SCALES + 31) / 32)
        if (32 * i + lane_id() < COL_SCALES)
          slot_of(ring)[place_of_grain(32 * i + lane_id())] = of_b[i];
      sync_warp();
      release(full(ring));
      last = ring;
    }
  }
}
#else
INLINE void load_scales(const Problem* problem, Ring ring, uint slot) {}
#endif

// What a lane keeps of a step's scales. Those of single columns are too many for its registers.
#define GRAINS (GRAIN > 1 ? COL_SCALES : 0)
typedef float RowScales __attribute__((ext_vector_type(2 * STRIPS)));
typedef struct {
  RowScales of_rows;
  float4 of_grains[GRAINS / 4 + 1];
} Scales;

// The first sync keeps the assembler from waiting for these reads among the products. After the
// second, any lane may give the slot back.
INLINE Scales scales_of(Ring ring) {
  Scales scales;
  if (HAS_BLOCK_SCALES) sync_warp();
  scales.of_rows = 1;
  if (ROW_SCALES > 0)
    scales.of_rows = ((const __local RowScales*)slot_of(ring))[get_local_id(0) / 4 - 32];
  EACH (i, (GRAINS + 3) / 4)
    scales.of_grains[i] = ((const __local float4*)(slot_of(ring) + ROW_SCALES))[i];
  if (HAS_BLOCK_SCALES) sync_warp();
  return scales;
}

// What a sum of a strip is multiplied by.
INLINE float scale_of(Ring ring, const Scales* scales, int strip, int sum) {
  const float of_row = scales->of_rows[2 * strip + sum / 2 % 2];
  const int grain = 2 * sum / GRAIN;
  if (!BY_COLUMNS) return GRAINS > 0 ? of_row * scales->of_grains[grain / 4][grain % 4] : of_row;
  const __local float4* of_cols = (const __local float4*)(slot_of(ring) + ROW_SCALES);
  return of_row * of_cols[sum / 8 * 4 + lane_id() % 4][sum / 4 % 2 * 2 + sum % 2];
}
