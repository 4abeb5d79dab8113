// Fills the rings of qmma.cl. The warps that have the same steps of k are a team, with a ring of
// its own. A stage has one step of the tile's weights, as they are stored, and then a line of
// OPERAND for each term of each line of activations. What lies beyond the job's k is 0. Lines
// beyond its tile are left as they are: they reach only sums that nobody wants.
//
// WEIGHTS_PITCHED, ACTIVATIONS_PITCHED  whether their lines are contiguous, and start on 16 bytes
// WEIGHT_CHUNKS                         the pieces of 16 bytes that cover a step
// WEIGHT_PITCH, ACTIVATION_PITCH        between a stage's lines, which keeps their banks apart

#define TEAM (TILE_WIDE / WARP_WIDE)
#define ITEMS (32 * WARPS_K * TEAM)
#define COLUMNS (TILE_NARROW * TERMS)
#define STAGE_BYTES (TILE_WIDE * WEIGHT_PITCH + COLUMNS * ACTIVATION_PITCH)

// A job's share of one operand. All but `lines` count bytes.
typedef struct {
  const __global uchar* first;
  long pitch, spacing;
  int lines, length;
} Lines;

// A step that starts anywhere keeps its place within 16 bytes.
INLINE int place_of(const Lines* weights, int line, int step) {
  if (STEP_ALIGNMENT == 16) return 0;
  const uint start = (ulong)weights->first + (WEIGHTS_PITCHED ? 0 : line * weights->pitch);
  return (start + step * STEP_BYTES) % 16;
}

#if TERMS == 1
typedef ushort activation_t;
#else
typedef uint activation_t;
#endif
#define ACTIVATION_BYTES ((int)sizeof(activation_t))
#define HALVES (ACTIVATION_BYTES / 2)

// A step of f32 takes the place of its first two terms.
INLINE int column_at(int column) { return TILE_WIDE * WEIGHT_PITCH + column * ACTIVATION_PITCH; }

// ---- Copies ----

// A member of a team brings the weights that it will multiply, and every n-th line of activations.
typedef struct {
  Lines weights, activations;
  ulong policy;
  int member;
} Loader;

INLINE Loader loader_of(const Problem* problem, const Job* job, const __global uchar* a,
                        const __global uchar* b, int member) {
  const Lines of_a = {a, problem->a.row_stride, problem->a.col_stride, job->rows, 0};
  const Lines of_b = {b, problem->b.col_stride, problem->b.row_stride, job->cols, 0};
  const long in_a = LOCATE(problem->a, job->entry, job->row, 0);
  const long in_b = LOCATE(problem->b, job->entry, 0, job->col);
  Loader loader;
  Lines *weights = &loader.weights, *activations = &loader.activations;
  *(WEIGHTS_IN_A ? weights : activations) = of_a;
  *(WEIGHTS_IN_A ? activations : weights) = of_b;
  weights->first += (WEIGHTS_IN_A ? in_a : in_b) + (uint)job->first / 256 * STEP_BYTES;
  weights->length = (ulong)job->depth * STEP_BYTES / 256;
  activations->pitch *= ACTIVATION_BYTES, activations->spacing *= ACTIVATION_BYTES;
  activations->first +=
      (WEIGHTS_IN_A ? in_b : in_a) * ACTIVATION_BYTES + job->first * activations->spacing;
  activations->length = job->depth * ACTIVATION_BYTES;
  loader.policy = cache_policy(GROUPED | ((WEIGHTS_IN_A ? problem->n : problem->m) <= TILE_NARROW));
  loader.member = member;
  return loader;
}

#define LINES_AT_ONCE (32 / WEIGHT_CHUNKS)
#define WEIGHT_COPIES ((WARP_WIDE + LINES_AT_ONCE - 1) / LINES_AT_ONCE)
#define ACTIVATION_COPIES ((TILE_NARROW + TEAM - 1) / TEAM)

// A lane's share of one operand in one step.
typedef struct {
  const __global uchar* from;
  uint to;
  int line, lines;  // its first, and the end of those that it is still to copy
} Share;

typedef struct {
  Share weights, activations;
  int step;
} Request;

// What needs care is done at once: the end of k, and activations that start anywhere.
INLINE Request start_request(const Loader* loader, __local uchar* stage, int step) {
  const Lines *weights = &loader->weights, *activations = &loader->activations;
  const int member = loader->member;
  const int down = lane_id() / WEIGHT_CHUNKS, chunk = lane_id() % WEIGHT_CHUNKS * 16;
  Share own = {0, 0, member * WARP_WIDE + down,
               down < LINES_AT_ONCE ? min(weights->lines, (member + 1) * WARP_WIDE) : 0};
  own.from = weights->first + own.line * weights->pitch + (step * STEP_BYTES + chunk);
  // ptxas 13.0 makes an illegal instruction of a copy with a policy, if it sees that a part of the
  // address is the same in all lanes.
  own.to = word_from_lane(address_of(stage) + own.line * WEIGHT_PITCH + chunk, lane_id());
  const int left = weights->length - step * STEP_BYTES;
  if (left < 16 * WEIGHT_CHUNKS) {
#pragma unroll 1
    for (int i = 0; left > 0 && own.line + i < own.lines; i += LINES_AT_ONCE) {
      const int place = place_of(weights, own.line + i, step);
      copy_up_to_16(own.to + i * WEIGHT_PITCH, own.from + i * weights->pitch - place,
                    clamp(left + place - chunk, 0, 16));
    }
    own.lines = 0;
  }

  const int first = 256 * step + 16 / ACTIVATION_BYTES * lane_id();
  const long spacing = ACTIVATIONS_PITCHED ? ACTIVATION_BYTES : activations->spacing;
  __local uchar* to = stage + column_at(member * TERMS) + 16 * lane_id();
  Share common = {activations->first + member * activations->pitch + first * spacing,
                  address_of(to), member, activations->lines};
  if (!ACTIVATIONS_PITCHED || activations->length < 256 * (step + 1) * ACTIVATION_BYTES) {
#pragma unroll 1
    for (int i = 0; left > 0 && member + i < activations->lines; i += TEAM)
      EACH (h, HALVES) {
        const __global uchar* from = common.from + i * activations->pitch + 128 * h * spacing;
        __local activation_t* piece =
            (__local activation_t*)(to + (i * TERMS + h) * ACTIVATION_PITCH);
        const int bytes = clamp(activations->length - (first + 128 * h) * ACTIVATION_BYTES, 0, 16);
#if ACTIVATIONS_PITCHED
        copy_up_to_16(address_of(piece), from, bytes);
#else
        EACH (e, 16 / ACTIVATION_BYTES)
          piece[e] = e * ACTIVATION_BYTES < bytes
                         ? *(const __global activation_t*)(from + e * spacing)
                         : 0;
#endif
      }
    common.lines = 0;
  }
  const Request request = {own, common, step};
  return request;
}

// The rest comes in four parts, between which the warp can multiply. While a burst of copies holds
// the way to local memory, no warp can.
INLINE void continue_request(const Loader* loader, Request* request, int part) {
  const Lines *weights = &loader->weights, *activations = &loader->activations;
  Share *own = &request->weights, *common = &request->activations;
  EACH (copy, WEIGHT_COPIES) {
    if (copy * 4 / WEIGHT_COPIES != part) continue;
    const int i = copy * LINES_AT_ONCE;
    stream_16_if(i < own->lines - own->line, own->to + i * WEIGHT_PITCH,
                 own->from - place_of(weights, own->line + i, request->step), loader->policy);
    own->from = further_by(own->from, LINES_AT_ONCE * weights->pitch);
  }
  EACH (copy, (ACTIVATIONS_PITCHED ? ACTIVATION_COPIES : 0)) {
    if (copy * 4 / ACTIVATION_COPIES != part) continue;
    const int i = copy * TEAM;
    EACH (h, HALVES)
      copy_16_if(i < common->lines - common->line, common->to + (i * TERMS + h) * ACTIVATION_PITCH,
                 common->from + 512 * h);
    common->from = further_by(common->from, TEAM * activations->pitch);
  }
}

// Makes three bf16 of each f32 that the work-item has brought. Each is 256 times what the one
// before has left, so that no bit of a tiny number is lost.
INLINE void split_into_terms(const Loader* loader, __local uchar* stage) {
#pragma unroll 1
  for (int line = loader->member; line < (TERMS > 1 ? loader->activations.lines : 0);
       line += TEAM) {
    __local uchar* terms = stage + column_at(line * TERMS);
    float4 rest[2];
    EACH (part, 2)
      rest[part] = ((const __local float4*)(terms + part * ACTIVATION_PITCH))[lane_id()];
    sync_warp();
    EACH (term, TERMS)
      EACH (part, 2) {
        const float4 x = rest[part];
        ((__local uint2*)(terms + term * ACTIVATION_PITCH))[32 * part + lane_id()] =
            (uint2)(upper_halves(x.x, x.y), upper_halves(x.z, x.w));
        rest[part] = (x - as_float4(as_uint4(x) & 0xffff0000u)) * 256;
      }
  }
}
