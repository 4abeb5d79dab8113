// The way of a gate and a residual to the warps of wgmma.cl. The tensor cores would stand idle
// while those waited for memory, so the two come through the ring, in stages that follow the tile's
// last step. A box is all of the tile's rows, and as wide as a subtile.
//
// BESIDE_IN_RING  whether they do. If not, each warp gathers its own

#define BESIDE_BOX_BYTES (TILE_M * 128)
#define BESIDE_BOXES (BESIDE_IN_RING * (HAS_GATE + HAS_RESIDUAL) * SUBTILES)
#define BOXES_IN_STAGE (STAGE_PITCH / BESIDE_BOX_BYTES)
#define BESIDE_STEPS ((BESIDE_BOXES + BOXES_IN_STAGE - 1) / BOXES_IN_STAGE)

INLINE Role role_of(int box) { return HAS_GATE * SUBTILES > box ? GATE : RESIDUAL; }

#if BESIDE_IN_RING
INLINE Tensor beside_tensor(const Problem* problem, Role role) {
  const Extra view = role == GATE ? problem->gate : problem->residual;
  const long size = sizeof(output_t);
  return (Tensor){EXTRA_AT(output_t, view, 0, 0, 0),
                  {problem->n, problem->m, view.batch_stride == 0 ? 1 : problem->batch},
                  {SUBTILE_REALS, TILE_M, 1},
                  {view.row_stride * size, view.batch_stride * size}};
}

INLINE void load_beside(const Problem* problem, const __global uchar* maps, Job job, Ring* ring) {
  EACH (box, BESIDE_BOXES) {
    const int place = box % BOXES_IN_STAGE;
    if (place == 0) {
      await_phase(empty(*ring), ring->phase ^ 1);
      arrive_expecting(full(*ring), min(BESIDE_BOXES - box, BOXES_IN_STAGE) * BESIDE_BOX_BYTES);
    }
    const bool is_gate = role_of(box) == GATE;
    const long batch_stride = is_gate ? problem->gate.batch_stride : problem->residual.batch_stride;
    load_box(stage_of(*ring) + place * BESIDE_BOX_BYTES,
             maps + (is_gate ? MAP_GATE : MAP_RESIDUAL) * MAP_BYTES,
             job.col + box % SUBTILES * SUBTILE_REALS, job.row, batch_stride == 0 ? 0 : job.entry,
             full(*ring));
    if (place == BOXES_IN_STAGE - 1 || box == BESIDE_BOXES - 1) advance(ring);
  }
}

// Applies the 16 rows of a box that start at `rows` to a strip's sums, from pair `first` on.
INLINE void apply_subtile(Role role, uint rows, real* sums, int first) {
#if SHORT_OUTPUT
  EACH (i, 4) {
    if (first + 4 * i >= PAIRS) continue;
    uint words[4];
    load_matrices(words, rows + place_of_matrices(i), false);
    EACH (p, 4) {
      prepare_for(role, sums, first + 4 * i + p);
      combine(role, 0, sums, first + 4 * i + p, as_ushort2(words[p]));
    }
  }
#else
  EACH (p, 8) {
    if (first + p >= PAIRS) continue;
    prepare_for(role, sums, first + p);
    combine(role, 0, sums, first + p, as_float2(load_8_bytes(rows + place_of_pair(p))));
  }
#endif
  // Else the compiler reads all boxes before it uses one, and runs out of registers.
  EACH (i, SUBTILE_REALS / 2)
    if (first + i / 2 < PAIRS) settle(&sums[2 * first + i]);
}

// The warp's first strip starts at `row` of the tile.
INLINE void apply_beside(Strips sums, Ring* ring, int row) {
  EACH (box, BESIDE_BOXES) {
    const int place = box % BOXES_IN_STAGE;
    if (place == 0) await_phase(full(*ring), ring->phase);
    EACH (i, STRIPS)
      apply_subtile(role_of(box), stage_of(*ring) + place * BESIDE_BOX_BYTES + (row + 64 * i) * 128,
                    sums[i], box % SUBTILES * SUBTILE_REALS / 4);
    if (place < BOXES_IN_STAGE - 1 && box < BESIDE_BOXES - 1) continue;
    // Else the copy engine may overtake reads that are still on their way.
    publish_local_writes();
    sync_warp();
    release(empty(*ring));
    advance(ring);
  }
}
#else
#define beside_tensor(problem, role) \
  (Tensor) { 0 }
INLINE void load_beside(const Problem* problem, const __global uchar* maps, Job job, Ring* ring) {}
#define apply_beside(sums, ring, row)
#endif
