// GEMM on Hopper. One work-group for each compute unit walks over the tiles of C. One of its
// work-items keeps a ring of stages filled, also while a tile is written out, and each further warp
// group multiplies STRIPS times 64 rows.
//
// TEAMS  with 2, each warp group has tiles of its own, and multiplies while the other writes
// FLUSH  for split f32, the slices that the tensor cores sum before an IEEE addition takes over

#define WARPS (TILE_M / 16 / STRIPS)  // those that share a tile
#define SLICES (TILE_K / SLICE)

INLINE ulong slice_of(Form form, ulong stage, int term, int slice) {
  return moved_on(stage, place_in_stage(form, term) + slice * (form.along_k ? 32 : SLICE * 128));
}

// Starts on `count` slices of one term of A and one of B.
INLINE void start_slices(real* sums, ulong a, int term_a, ulong b, int term_b, int first, int count,
                         bool keep) {
  EACH (s, count)
    start_product(sums, slice_of(FORM_A, a, term_a, first + s),
                  slice_of(FORM_B, b, term_b, first + s), keep || s > 0);
}

INLINE void release(uint barrier) {
  if (lane_id() == 0) arrive(barrier);
}

// A team may look at the ring only when the other has come to its last stage, since a phase does
// not tell one lap from the next but one.
typedef struct {
  uint own, other, phase;
} Turns;

INLINE uint turn_of(Ring ring, int team) { return ring.barriers + 16 * STAGES + 8 * team; }

INLINE void await_turn(Turns* turns) {
  if (TEAMS > 1) await_phase(turns->own, turns->phase);
  turns->phase ^= 1;
}

INLINE void pass_turn(const Turns* turns) {
  if (TEAMS > 1) release(turns->other);
}

// `panel` is the first 64 of this warp group's rows of A.
INLINE void multiply_tile(Strips sums, Ring* ring, Staging* staging, int panel, int steps,
                          Turns* turns) {
#if TERMS == 1
  uint previous = 0;
  int step = 0;
  await_turn(turns);
#pragma unroll 1
  do {
    const ulong a = describe_tile(stage_of(*ring) + panel * PANEL_BYTES),
                b = describe_tile(stage_of(*ring));
    await_phase(full(*ring), ring->phase);
    open_product_group();
    EACH (i, STRIPS)
      start_slices(sums[i], moved_on(a, i * PANEL_BYTES), 0, b, 0, 0, SLICES, step > 0);
    close_product_group();
    if (step == steps - 1) pass_turn(turns);
    await_previous_group();
    if (step > 0) release(previous);
    previous = empty(*ring);
    send_held(staging, step, steps);
    advance(ring);
  } while (++step < steps);
  await_all_groups();
  EACH (i, STRIPS) take_sums(sums[i]);
  release(previous);
  staging->holding = false;
#else
  // While one warp group adds, the other has the tensor cores.
  real leading[TILE_N / 2], small[TILE_N / 2];
  EACH (i, TILE_N / 2) sums[0][i] = leading[i] = small[i] = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, advance(ring)) {
    const ulong a = describe_tile(stage_of(*ring) + panel * PANEL_BYTES),
                b = describe_tile(stage_of(*ring));
    await_phase(full(*ring), ring->phase);
    EACH (turn, SLICES / FLUSH) {
      const int first = turn * FLUSH;
      int started = 0;
      open_product_group();
#define PRODUCT(i, j) start_slices(small, a, i, b, j, first, FLUSH, started++ > 0);
      EACH_SMALL_PRODUCT(PRODUCT)
      start_slices(leading, a, 0, b, 0, first, FLUSH, false);
      close_product_group();
      await_all_groups();
      take_sums(small);
      take_sums(leading);
      if (turn == SLICES / FLUSH - 1) release(empty(*ring));
      EACH (i, TILE_N / 2) sums[0][i] += leading[i] + small[i];
    }
  }
#endif
}

// For a warp group whose rows all lie outside C.
INLINE void let_tile_pass(Ring* ring, Staging* staging, int steps) {
  send_held(staging, 0, 1);
  staging->holding = false;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, advance(ring)) {
    await_phase(full(*ring), ring->phase);
    sync_warp();
    release(empty(*ring));
  }
}

// The work of warp number `warp` of a team: STRIPS times 16 rows of each of the team's tiles.
INLINE void compute_tiles(const Problem* problem, const __global uchar* a, __global output_t* c,
                          const __global bias_t* bias, __global uint* scratch, Ring ring,
                          Staging staging, int team, int warp) {
  const int panel = warp / 4 * STRIPS, row = 64 * panel + warp % 4 * 16;
  Turns turns = {turn_of(ring, team), turn_of(ring, 1 - team), team == 0};
  Strips sums;
  EACH (i, STRIPS)
    EACH (j, TILE_N / 2) sums[i][j] = 0;
  int whose = TEAMS - 1;
  Cursor cursor = {0};
  EACH_JOB (index, problem) {
    const Job job = job_from(problem, index, &cursor);
    if (GROUPED && job.rows == 0) continue;
    const int steps = skewed_steps(problem, job, skew_of(problem, a, job));
    whose = (whose + 1) % TEAMS;
    if (whose != team) {
      skip(&ring, steps);
      continue;
    }
    if (WARPS > 4 && 64 * panel >= job.rows) {
      let_tile_pass(&ring, &staging, steps + BESIDE_STEPS);
      continue;
    }
    Bias biases[STRIPS];
    EACH (i, STRIPS) {
      const Strip strip = strip_at(problem, c, bias, job, row + 64 * i, 0);
      biases[i] = fetch_bias(&strip);
    }
    multiply_tile(sums, &ring, &staging, panel, steps, &turns);
    if (!complete_sums(problem, scratch, job, warp, row, 0, 64, sums)) {
      if (BESIDE_IN_RING) let_tile_pass(&ring, &staging, BESIDE_STEPS);
      continue;
    }
    EACH (i, STRIPS * BESIDE_IN_RING) {
      const Strip strip = strip_at(problem, c, bias, job, row + 64 * i, 0);
      start_epilogue(&strip, &biases[i], sums[i]);
    }
    apply_beside(sums, &ring, row);
    EACH (i, STRIPS) {
      const Strip strip = strip_at(problem, c, bias, job, row + 64 * i, 0);
      if (!BESIDE_IN_RING) start_epilogue(&strip, &biases[i], sums[i]);
      if (STAGING_BUFFERS > 0) {
        send_strip(&staging, sums[i], job, row + 64 * i, i == STRIPS - 1);
      } else {
        store_strip(&strip, sums[i]);
      }
    }
  }
  drain_staging(&staging);
}

__kernel __attribute__((reqd_work_group_size(128 + 32 * WARPS * TEAMS, 1, 1))) void gemm(
    Problem problem, const __global uchar* a, const __global uchar* b, __global output_t* c,
    const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local struct {
    uchar stages[STAGES * STAGE_PITCH], buffers[TEAMS * WARPS * STAGING_BYTES + 128];  // never none
    uint drafts[MAPS][MAP_BYTES / 4];
    ulong barriers[2 * STAGES + TEAMS];
  } memory __attribute__((aligned(1024)));
  FIND_EXTRAS(problem);
#if TERMS == 3
  if (!terms_hold(&problem, scratch)) return;
#endif
  __global uchar* maps =
      (__global uchar*)scratch + problem.tensor_maps + get_group_id(0) * MAPS * MAP_BYTES;
  const Ring ring = {address_of(memory.stages), address_of(memory.barriers), 0, 0};
  // Taken from one lane, so that the compiler knows it to be the same in all.
  const int warp = word_from_lane(get_local_id(0) / 32, 0);

  // A warp for each map, if there are so many, and the last for the barriers.
  const int warps = 4 + WARPS * TEAMS;
  for (int map = warp; map < (BESIDE_IN_RING ? MAPS : MAP_GATE); map += warps) {
    if (!is_used(map)) continue;
    const Tensor tensor = map < MAP_B   ? operand_tensor(FORM_A, &problem, a, map - MAP_A)
                          : map < MAP_C ? operand_tensor(FORM_B, &problem, b, map - MAP_B)
                          : map == MAP_C
                              ? result_tensor(&problem, c)
                              : beside_tensor(&problem, map == MAP_GATE ? GATE : RESIDUAL);
    write_map(maps + map * MAP_BYTES, memory.drafts[map], &tensor, map >= MAP_C);
  }
  if (warp == warps - 1 && lane_id() < STAGES) {
    const Ring own = {ring.stages, ring.barriers, lane_id()};
    start_barrier(full(own), 1);
    start_barrier(empty(own), WARPS);
    if (lane_id() < TEAMS) start_barrier(turn_of(ring, lane_id()), WARPS);
    publish_local_writes();
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // Two or three warp groups that multiply need the registers of the one that loads.
  if (warp < 4) {
    if (TEAMS * WARPS == 8) SET_REGISTERS(dec, 40);
    if (TEAMS * WARPS == 12) SET_REGISTERS(dec, 32);
    if (get_local_id(0) == 0) load_tiles(&problem, a, maps, ring);
  } else {
    if (TEAMS * WARPS == 8) SET_REGISTERS(inc, 232);
    if (TEAMS * WARPS == 12) SET_REGISTERS(inc, 160);
    const Staging staging = {&problem, c, maps + MAP_C * MAP_BYTES,
                             memory.buffers + (warp - 4) * STAGING_BYTES};
    compute_tiles(&problem, a, c, bias, scratch, ring, staging, TEAMS > 1 ? (warp - 4) / WARPS : 0,
                  (warp - 4) % WARPS);
  }
}
