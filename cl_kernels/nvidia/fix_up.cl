// What a warp does with its sums if its tile is cut into spans. It has STRIPS strips, of which the
// first starts at (row, col) of the tile, and the others `spacing` rows apart.
//
// FIX_UP   whether the warps that hold the same strips add them up, and not add_spans.cl
// AT_ONCE  how many spans they have the registers to read at a time
//
// complete_sums tells whether the warp has the sums over all of k, and so is to write C.

typedef real Strips[STRIPS][STRIP / 2];

#if !FIX_UP
INLINE bool complete_sums(const Problem* problem, __global uint* scratch, Job job, int warp,
                          int row, int col, int spacing, Strips sums) {
#if SPLIT_K
  if (!is_cut(&job)) return true;
  row = lane_row(row), col = lane_col(col);
  const Destination to = destination_at(problem, 0, 0, scratch, &job, row, col);
  EACH (i, STRIPS)
    EACH (p, PAIRS) {
      const int down = i * spacing + row_of(p);
      if (row + down < job.rows && col + col_of(p) < job.cols)
        *partial_sums_at(&to, down, col_of(p)) = get_pair(sums[i], p);
    }
#endif
  return !SPLIT_K;
}
#else
// Partial sums keep the order of their registers, in pieces of 16 bytes.
#define PIECE (16 / (int)sizeof(real))
#define PIECES (STRIP / 2 / PIECE)
#define TILE_WARPS (TILE_M * TILE_N / (16 * STRIP * STRIPS))
typedef real piece __attribute__((ext_vector_type(PIECE)));

// How often a warp looks for the others, some 8 microseconds in all.
#define PATIENCE 16

// The whole warp calls these two. What it wrote before is seen by whoever reads its count.
INLINE uint count_arrival(__global uint* counter) {
  uint earlier = 0;
  sync_warp();
  if (lane_id() == 0)
    __asm__ volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;"
                     : "=r"(earlier)
                     : "l"(counter)
                     : "memory");
  sync_warp();
  return word_from_lane(earlier, 0);
}

INLINE bool await_arrivals(const __global uint* counter, uint wanted) {
#pragma unroll 1
  for (int turn = 0; turn < PATIENCE; ++turn) {
    uint count;
    __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
    if (in_all_lanes(count == wanted)) return true;
  }
  return false;
}

// The spans take turns to own a warp's strips, so that all share the reading. The owner keeps its
// sums in registers, and adds the others' in order. It never relies on their running, though: if
// they are late it leaves its sums as they do, and the last to come adds all in that same order.
INLINE bool complete_sums(const Problem* problem, __global uint* scratch, Job job, int warp,
                          int row, int col, int spacing, Strips sums) {
  if (!is_cut(&job)) return true;
  if (row >= job.rows || col >= job.cols * PARTS) return false;
  const int spans = problem->schedule.spans, rows = job.rows - lane_row(row);
  // A work-group with several short spans has no time to wait.
  const bool last_is_short = 2 * problem->k <= (2 * spans - 1) * problem->schedule.span_k;
  const int owner = warp % (spans - last_is_short);
  const uint share = job.cut * TILE_WARPS + warp,
             span_stride = cut_tiles(problem) * (TILE_M * TILE_N / PIECE);
  __global uint* counter = scratch + problem->counters / 4 + share;
  __global piece* partials = (__global piece*)((__global real*)scratch + problem->partials.offset) +
                             (share * (STRIPS * PIECES * 32) + lane_id());

  int first = 1;
  if (job.span != owner || !await_arrivals(counter, spans - 1)) {
    __global piece* own = partials + job.span * span_stride;
    EACH (i, STRIPS)
      EACH (j, PIECES) {
        piece x;
        EACH (e, PIECE) x[e] = sums[i][j * PIECE + e];
        if (i * spacing < rows) own[(i * PIECES + j) * 32] = x;
      }
    if (count_arrival(counter) != spans - 1) return false;
    first = 0;
    EACH (i, STRIPS)
      EACH (j, STRIP / 2) sums[i][j] = -(real)0;  // which changes no sum, not even -0
  }
  if (lane_id() == 0) *counter = 0;

#pragma unroll 1
  for (; first < spans; first += AT_ONCE) {
    EACH (turn, AT_ONCE) {
      const int span = owner + first + turn;
      const __global piece* other = partials + (span < spans ? span : span - spans) * span_stride;
      EACH (i, STRIPS)
        EACH (j, PIECES) {
          const bool exists = first + turn < spans && i * spacing < rows;
          const piece x = exists ? other[(i * PIECES + j) * 32] : (piece)(-(real)0);
          EACH (e, PIECE) sums[i][j * PIECE + e] += x[e];
        }
    }
  }
  return true;
}
#endif
