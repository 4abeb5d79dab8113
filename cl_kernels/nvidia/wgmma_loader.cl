// The ring of stages in wgmma.cl, and the work-item that has the copy engine fill it. The engine
// reads zeros past every edge, so there is no code for tails.
//
// STAGES  the length of the ring
// SKEW    whether steps of k may start 16 bytes early, so that A's lines start on 32 bytes

// An operand that lies across k comes in panels of 64 outer positions.
#define B_LINES (B_ALONG_K ? TILE_N : (TILE_N + 63) / 64 * 64)
#define STAGE_PITCH (TERMS * 128 * (TILE_M + B_LINES))
#define SLOTS (STAGES < 3 ? STAGES : 3)

// A stage's barrier `full` flips when it has been loaded, and `empty` when every warp has read it.
typedef struct {
  uint stages, barriers;
  __local float* slots;  // see wgmma_scales.cl
  uint stage, phase, slot;
} Ring;

INLINE uint stage_of(Ring ring) { return ring.stages + ring.stage * STAGE_PITCH; }
INLINE uint full(Ring ring) { return ring.barriers + 16 * ring.stage; }
INLINE uint empty(Ring ring) { return full(ring) + 8; }

INLINE void release(uint barrier) {
  if (lane_id() == 0) arrive(barrier);
}

INLINE void advance(Ring* ring) {
  if (++ring->stage == STAGES) ring->stage = 0, ring->phase ^= 1;
  if (++ring->slot == SLOTS) ring->slot = 0;
}

INLINE void skip(Ring* ring, uint steps) {
  ring->phase ^= (ring->stage + steps) / STAGES % 2;
  ring->stage = (ring->stage + steps) % STAGES;
}

// ---- Tensor maps, of which each work-group has its own ----

// The engine takes up to four times as long to make up zeros as to load. So the last box of a tile
// ends where the tile does, or at an edge where the matrix does. The sums that the rest of the
// stage spoils are never written.
enum { PANEL, LAST_BOX, LAST_BOX_AT_EDGE, BOXES };
enum { MAP_A = 0, MAP_B = BOXES, MAP_C = 2 * BOXES, MAP_GATE, MAP_RESIDUAL, MAPS };

INLINE bool is_used(int map) {
  return map == MAP_A + PANEL   ? !A_ALONG_K
         : map == MAP_B + PANEL ? !B_ALONG_K
         : map == MAP_GATE      ? HAS_GATE
         : map == MAP_RESIDUAL  ? HAS_RESIDUAL
                                : map != MAP_C || ENGINE_WRITES_C;
}

// Groups end anywhere, so their tiles load 64 rows or all.
INLINE bool has_groups(Form form) { return GROUPED ? !form.is_b : false; }

// The boxes of a tile have so many outer positions in all. A line is whole pieces of 16 bytes.
INLINE int outers_loaded(Form form, int outers) {
  return form.along_k ? outers : (outers + 7) & -8;
}

INLINE Tensor operand_tensor(Form form, const Problem* problem, const __global uchar* buffer,
                             int box) {
  const Source source = source_of(form, problem, buffer);
  const uint depth = depth_of(problem->k),
             planes = TERMS * (source.batch_stride == 0 ? 1 : problem->batch);
  const long plane_stride = TERMS == 1 ? source.batch_stride : source.term_stride;
  const uint at_edge = has_groups(form) ? 64 : (uint)(source.outers - 1) % form.tile + 1;
  const uint outers = outers_loaded(form, box == LAST_BOX ? form.tile : at_edge);
  if (form.along_k) {
    return (Tensor){source.first,
                    {depth, source.outers, planes},
                    {DEPTH, outers, 1},
                    {source.outer_stride, plane_stride}};
  }
  return (Tensor){source.first,
                  {source.outers, depth, planes},
                  {box == PANEL ? 64 : (outers - 1) % 64 + 1, DEPTH, 1},
                  {source.k_stride, plane_stride}};
}

// ---- Loading ----

// A line that starts in the middle of 32 bytes takes twice as long to come. If all of a job's lines
// of A do, it takes its steps so many positions early, and k starts with zeros.
INLINE int skew_of(const Problem* problem, const __global uchar* a, Job job) {
  const Source source = source_of(FORM_A, problem, a);
  return SKEW ? ((uint)(ulong)source.first + job.entry * (uint)source.batch_stride) % 32 /
                    OPERAND_BYTES
              : 0;
}

// The last span makes up for it.
INLINE int skewed_steps(const Problem* problem, Job job, int skew) {
  return tiles_along(depth_of(job.depth) + (job.first + job.depth == problem->k ? skew : 0), DEPTH);
}

INLINE int outers_of(Form form, Job job) {
  if (has_groups(form)) return job.rows <= 64 ? 64 : form.tile;
  return form.is_b ? job.cols * PARTS : job.rows;
}

INLINE void load_operand(Form form, const Problem* problem, const __global uchar* maps, Job job,
                         int p, Ring ring) {
  const int outer = first_outer(form, job), outers = outers_of(form, job);
  const int plane = (form.is_b ? problem->b : problem->a).batch_stride == 0 ? 0 : job.entry * TERMS;
  maps += (form.is_b ? MAP_B : MAP_A) * MAP_BYTES;
  const __global uchar* last =
      maps + (outers < form.tile ? LAST_BOX_AT_EDGE : LAST_BOX) * MAP_BYTES;
  if (form.along_k) {
    EACH (term, TERMS)
      load_box(stage_of(ring) + place_in_stage(form, term), last, p, outer, plane + term,
               full(ring));
  } else {
    EACH (i, (form.tile + 63) / 64) {
      if (i == 0 || 64 * i < outers)
        load_box(stage_of(ring) + place_in_stage(form, 0) + i * PANEL_BYTES,
                 64 * (i + 1) < outers ? maps + PANEL * MAP_BYTES : last, outer + 64 * i, p, plane,
                 full(ring));
    }
  }
}

// See wgmma_beside.cl.
INLINE void load_beside(const Problem* problem, const __global uchar* maps, Job job, Ring* ring);

INLINE void load_tiles(const Problem* problem, const __global uchar* a, const __global uchar* maps,
                       Ring ring) {
  Cursor cursor = {0};
  EACH_JOB (index, problem) {
    const Job job = job_from(problem, index, &cursor);
    if (GROUPED && job.rows == 0) continue;
    const int skew = skew_of(problem, a, job), steps = skewed_steps(problem, job, skew);
    const int outers = outers_loaded(FORM_A, outers_of(FORM_A, job)) +
                       outers_loaded(FORM_B, outers_of(FORM_B, job));
#pragma unroll 1
    for (int step = 0; step < steps; ++step, advance(&ring)) {
      const int p = depth_of(job.first) + step * DEPTH - skew;
      await_phase(empty(ring), ring.phase ^ 1);  // a new barrier counts as just flipped
      arrive_expecting(full(ring), TERMS * 128 * outers);
      load_operand(FORM_A, problem, maps, job, p, ring);
      load_operand(FORM_B, problem, maps, job, p, ring);
    }
    load_beside(problem, maps, job, &ring);
  }
}
