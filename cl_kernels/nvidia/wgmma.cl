// GEMM on Hopper. One work-group for each compute unit walks over the tiles of C. One of its
// work-items keeps a ring of stages filled, also while a tile is written out, and each further warp
// group multiplies STRIPS times 64 rows, in a loop from wgmma_loop.cl.
//
// TEAMS  with 2, each warp group has tiles of its own, and multiplies while the other writes

#define WARPS (TILE_M / 16 / STRIPS)  // those that share a tile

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
    uchar stages[STAGES * STAGE_PITCH], buffers[TEAMS * WARPS * STAGING_BYTES + 16];  // never none
    float slots[SLOTS * SLOT_PITCH + 4];
    ulong barriers[2 * STAGES + TEAMS];
  } memory __attribute__((aligned(1024)));
  FIND_EXTRAS(problem);
#if TERMS == 3
  if (!terms_hold(&problem, scratch)) return;
#endif
  __global uchar* maps =
      (__global uchar*)scratch + problem.tensor_maps + get_group_id(0) * MAPS * MAP_BYTES;
  const Ring ring = {address_of(memory.stages), address_of(memory.barriers), memory.slots};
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
    __local uchar* draft = memory.stages + map * MAP_BYTES;
    write_map(maps + map * MAP_BYTES, (__local uint*)draft, &tensor, map >= MAP_C);
    publish_local_writes();
  }
  if (warp == warps - 1 && lane_id() < STAGES) {
    const Ring own = {ring.stages, ring.barriers, ring.slots, lane_id()};
    start_barrier(full(own), 1 + HAS_BLOCK_SCALES);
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
    if (warp > 0 && warp <= SLOTS) load_scales(&problem, ring, warp - 1);
  } else {
    if (TEAMS * WARPS == 8) SET_REGISTERS(inc, 232);
    if (TEAMS * WARPS == 12) SET_REGISTERS(inc, 160);
    const Staging staging = {&problem, c, maps + MAP_C * MAP_BYTES,
                             memory.buffers + (warp - 4) * STAGING_BYTES};
    compute_tiles(&problem, a, c, bias, scratch, ring, staging, TEAMS > 1 ? (warp - 4) / WARPS : 0,
                  (warp - 4) % WARPS);
  }
}
