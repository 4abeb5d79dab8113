// GEMM on Hopper. One work-group for each compute unit walks over the tiles of C. One of its
// work-items keeps a ring of stages filled by the copy engine, also while a tile is written out,
// and each further warp group multiplies 64 rows. The engine reads zeros past every edge, so there
// is no code for tails.
//
// STAGES  the length of the ring
// FLUSH   for split f32, the slices that the tensor cores sum before an IEEE addition takes over

#define WARPS (TILE_M / 16)  // those that multiply
#define SLICES (TILE_K / SLICE)

// Each work-group has its own tensor maps.
enum { MAP_A, MAP_B, MAP_C, MAPS };

// A stage's barrier `full` flips when it has been loaded, and `empty` when every warp has read it.
typedef struct {
  uint stages, barriers;
  uint stage, phase;
} Ring;

INLINE uint stage_of(Ring ring) { return ring.stages + ring.stage * STAGE_BYTES; }
INLINE uint full(Ring ring) { return ring.barriers + 16 * ring.stage; }
INLINE uint empty(Ring ring) { return full(ring) + 8; }

INLINE void advance(Ring* ring) {
  if (++ring->stage == STAGES) ring->stage = 0, ring->phase ^= 1;
}

// ---- Loading ----

// The engine is slow to make up zeros. So an operand with fewer lines than a tile gets a smaller
// box, and the sums that the rest of the stage spoils are never written.
INLINE int lines_loaded(Form form, const Problem* problem) {
  const int outers = source_of(form, problem, 0).outers;
  return form.along_k && TERMS == 1 ? min(form.tile, outers) : form.tile;
}

INLINE Tensor operand_tensor(Form form, const Problem* problem, const __global uchar* buffer) {
  const Source source = source_of(form, problem, buffer);
  const uint depth = depth_of(problem->k),
             planes = TERMS * (source.batch_stride == 0 ? 1 : problem->batch);
  const long plane_stride = TERMS == 1 ? source.batch_stride : source.term_stride;
  if (form.along_k) {
    return (Tensor){source.first,
                    {depth, source.outers, planes},
                    {DEPTH, lines_loaded(form, problem), TERMS},
                    {source.outer_stride, plane_stride}};
  }
  return (Tensor){source.first,
                  {source.outers, depth, planes},
                  {64, DEPTH, 1},
                  {source.k_stride, plane_stride}};
}

INLINE Tensor result_tensor(const Problem* problem, __global output_t* c) {
  const long size = sizeof(output_t);
  return (Tensor){c + problem->c.offset,
                  {problem->n * PARTS, problem->m, problem->batch},
                  {SUBTILE_REALS, 16, 1},
                  {problem->c.row_stride * size, problem->c.batch_stride * size}};
}

INLINE void load_operand(Form form, const Problem* problem, const __global uchar* maps, Job job,
                         int step, Ring ring) {
  const __global uchar* map = maps + (form.is_b ? MAP_B : MAP_A) * MAP_BYTES;
  const int plane = (form.is_b ? problem->b : problem->a).batch_stride == 0 ? 0 : job.entry * TERMS;
  const int outer = first_outer(form, job), p = depth_of(job.first) + step * DEPTH;
  const uint to = stage_of(ring) + place_in_stage(form, 0);
  if (form.along_k) {
    load_box(to, map, p, outer, plane, full(ring));
  } else {
    EACH (i, form.tile / 64)
      load_box(to + i * PANEL_BYTES, map, outer + 64 * i, p, plane, full(ring));
  }
}

INLINE void load_tiles(const Problem* problem, const __global uchar* maps, Ring ring) {
  const int bytes = TERMS * 128 * (lines_loaded(FORM_A, problem) + lines_loaded(FORM_B, problem));
  EACH_JOB (index, problem) {
    const Job job = job_at(problem, index);
    const int steps = steps_of(job);
#pragma unroll 1
    for (int step = 0; step < steps; ++step, advance(&ring)) {
      await_phase(empty(ring), ring.phase ^ 1);  // a new barrier counts as just flipped
      arrive_expecting(full(ring), bytes);
      load_operand(FORM_A, problem, maps, job, step, ring);
      load_operand(FORM_B, problem, maps, job, step, ring);
    }
  }
}

// ---- Multiplying ----

INLINE ulong slice_of(Form form, ulong stage, int term, int slice) {
  return advanced(stage, place_in_stage(form, term) + slice * (form.along_k ? 32 : SLICE * 128));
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

// `panel` is this warp group's 64 rows of A.
INLINE void multiply_tile(real* sums, Ring* ring, const Staging* staging, int panel, int steps) {
#if TERMS == 1
  uint previous = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, advance(ring)) {
    const ulong a = describe_tile(stage_of(*ring) + panel * PANEL_BYTES),
                b = describe_tile(stage_of(*ring));
    await_phase(full(*ring), ring->phase);
    open_product_group();
    start_slices(sums, a, 0, b, 0, 0, SLICES, step > 0);
    close_product_group();
    await_previous_group();
    if (step > 0) release(previous);
    previous = empty(*ring);
    send_held(staging, step, steps);
  }
  await_sums(sums);
  release(previous);
#else
  // While one warp group adds, the other has the tensor cores.
  real leading[TILE_N / 2], small[TILE_N / 2];
  EACH (i, TILE_N / 2) sums[i] = leading[i] = small[i] = 0;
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
      await_sums(small);
      await_sums(leading);
      if (turn == SLICES / FLUSH - 1) release(empty(*ring));
      EACH (i, TILE_N / 2) sums[i] += leading[i] + small[i];
    }
  }
#endif
}

// The work of multiplying warp number `warp`: 16 rows of each tile.
INLINE void compute_tiles(const Problem* problem, __global output_t* c, const __global bias_t* bias,
                          __global uint* scratch, const __global uchar* maps, Ring ring,
                          __local uchar* buffers, int warp) {
  Staging staging = {maps + MAP_C * MAP_BYTES, buffers + warp * STAGING_BYTES};
  real sums[TILE_N / 2];
  EACH (i, TILE_N / 2) sums[i] = 0;
  EACH_JOB (index, problem) {
    const Job job = job_at(problem, index);
#if SPLIT_K
    multiply_tile(sums, &ring, &staging, warp / 4, steps_of(job));
    store_partial_strip(problem, scratch, job, 16 * warp, 0, sums);
#else
    const Strip strip = strip_at(problem, c, bias, job, 16 * warp, 0);
    const Bias strip_bias = fetch_bias(&strip);
    multiply_tile(sums, &ring, &staging, warp / 4, steps_of(job));
    start_epilogue(&strip, &strip_bias, sums);
    if (STAGING_BUFFERS > 0) {
      send_strip(&staging, &strip, sums, job, 16 * warp);
    } else {
      store_strip(&strip, sums);
    }
#endif
  }
  drain_staging(&staging);
}

__kernel __attribute__((reqd_work_group_size(128 + 32 * WARPS, 1, 1))) void gemm(
    const Problem problem, const __global uchar* a, const __global uchar* b, __global output_t* c,
    const __global bias_t* bias, __global uint* scratch) {
  __local struct {
    uchar stages[STAGES * STAGE_BYTES + WARPS * STAGING_BYTES];  // and then the staging buffers
    uint drafts[MAPS][MAP_BYTES / 4];
    ulong barriers[2 * STAGES];
  } memory __attribute__((aligned(1024)));
#if TERMS == 3
  if (!terms_hold(&problem, scratch)) return;
#endif
  __global uchar* maps =
      (__global uchar*)scratch + problem.tensor_maps + get_group_id(0) * MAPS * MAP_BYTES;
  const Ring ring = {address_of(memory.stages), address_of(memory.barriers), 0, 0};
  // Taken from one lane, so that the compiler knows it to be the same in all.
  const int warp = word_from_lane(get_local_id(0) / 32, 0);

  // A warp for each map, and one for the barriers.
  if (warp < (STAGING_BUFFERS > 0 ? MAPS : MAP_C)) {
    const Tensor tensor = warp == MAP_A   ? operand_tensor(FORM_A, &problem, a)
                          : warp == MAP_B ? operand_tensor(FORM_B, &problem, b)
                                          : result_tensor(&problem, c);
    write_map(maps + warp * MAP_BYTES, memory.drafts[warp], &tensor, warp == MAP_C);
  } else if (warp == MAPS && lane_id() < STAGES) {
    const Ring own = {ring.stages, ring.barriers, lane_id()};
    start_barrier(full(own), 1);
    start_barrier(empty(own), WARPS);
    publish_local_writes();
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // With three warp groups, the two that multiply need the registers of the one that loads.
  if (warp < 4) {
    if (WARPS == 8) SET_REGISTERS(dec, 40);
    if (get_local_id(0) == 0) load_tiles(&problem, maps, ring);
  } else {
    if (WARPS == 8) SET_REGISTERS(inc, 232);
    compute_tiles(&problem, c, bias, scratch, maps, ring, memory.stages + STAGES * STAGE_BYTES,
                  warp - 4);
  }
}
