// A warp's way to C through staging buffers in local memory, in subtiles of 16 rows of 128 bytes.
// All compute units end their tiles together, so the way is crowded then. The last subtiles
// therefore wait in registers, and leave while the next tile is multiplied.
//
// STAGING_BUFFERS  how many subtiles a warp has in local memory; with 0, it stores its own results
// HELD_SUBTILES    how many more it holds in registers
// ENGINE_WRITES_C  whether the copy engine can empty the buffers; else the warp does, row by row

#define SUBTILE_BYTES (16 * 128)
#define SUBTILE_REALS (128 / (int)sizeof(output_t))
#define SUBTILES ((STRIP + SUBTILE_REALS - 1) / SUBTILE_REALS)
#define STAGING_BYTES (STAGING_BUFFERS * SUBTILE_BYTES)
#define GAP 3  // the steps of k between held subtiles

INLINE Tensor result_tensor(const Problem* problem, __global output_t* c) {
  const long size = sizeof(output_t);
  return (Tensor){c + problem->c.offset,
                  {problem->n * PARTS, problem->m, GROUPED ? 1 : problem->batch},
                  {SUBTILE_REALS, 16, 1},
                  {problem->c.row_stride * size, problem->c.batch_stride * size}};
}

// A lane's share of a subtile.
typedef struct {
  uint words[16];
} Subtile;

typedef struct {
  const Problem* problem;
  __global output_t* c;
  const __global uchar* map;
  __local uchar* buffers;
  int next;             // in bytes: the buffer that was used longest ago
  int col, row, entry;  // where the latest strip goes; `col` counts reals
  int rows;             // from there to the end of its group
  bool holding;
  Subtile held[HELD_SUBTILES > 0 ? HELD_SUBTILES : 1];
} Staging;

// The last may overlap the one before, as the engine's box has one width.
INLINE int start_of_subtile(int number) {
  return min(number * SUBTILE_REALS, STRIP - SUBTILE_REALS);
}

INLINE Subtile subtile_of(const real* sums, int number) {
  const int first = start_of_subtile(number) / 4;
  Subtile subtile;
#if SHORT_OUTPUT
  EACH (p, 16) subtile.words[p] = as_uint(result_of(sums, first + p));
#else
  EACH (p, 8) {
    const uint2 pair = as_uint2(result_of(sums, first + p));
    subtile.words[2 * p] = pair.x;
    subtile.words[2 * p + 1] = pair.y;
  }
#endif
  return subtile;
}

// In a swizzled subtile: the line that this lane names for the i-th four matrices of a 16-bit type,
// and where it has pair p of a 32-bit one.
INLINE int place_of_matrices(int i) {
  const int lane = lane_id();
  return lane % 16 * 128 + ((2 * i + lane / 16) ^ lane % 8) * 16;
}

INLINE int place_of_pair(int p) {
  const int lane = lane_id();
  return (row_of(p) + lane / 4) * 128 + ((p / 2 * 32 + lane % 4 * 8) ^ lane / 4 * 16);
}

// Each store takes 32 neighbours in one row, where one from the registers would touch eight rows.
INLINE void write_rows(const Staging* staging, const __local uchar* buffer, int first) {
  const Problem* problem = staging->problem;
  const int rows = GROUPED ? staging->rows : problem->m - staging->row;
  EACH (turn, SUBTILE_REALS / 32) {
    const int own = 32 * turn + lane_id(), col = first + own;
    if (col >= problem->n * PARTS) continue;
    __global output_t* to =
        staging->c + LOCATE(problem->c, staging->entry, staging->row, col / PARTS) + col % PARTS;
    output_t read[16];
    EACH (row, 16)
      read[row] =
          *(const __local output_t*)(buffer + 128 * row + (own * sizeof(output_t) ^ row % 8 * 16));
    EACH (row, 16)
      if (row < rows) to[row * problem->c.row_stride] = read[row];
  }
}

INLINE void send_subtile(Staging* staging, const Subtile* subtile, int number) {
  const int lane = lane_id(), col = staging->col + start_of_subtile(number);
  __local uchar* buffer = staging->buffers + staging->next;
  staging->next = staging->next + SUBTILE_BYTES < STAGING_BYTES ? staging->next + SUBTILE_BYTES : 0;
  if (ENGINE_WRITES_C) AWAIT_STORES_BUT(STAGING_BUFFERS > 0 ? STAGING_BUFFERS - 1 : 0);
  sync_warp();
#if SHORT_OUTPUT
  EACH (i, 4) store_matrices(address_of(buffer) + place_of_matrices(i), subtile->words + 4 * i);
#else
  EACH (p, 8)
    *(__local uint2*)(buffer + place_of_pair(p)) =
        (uint2)(subtile->words[2 * p], subtile->words[2 * p + 1]);
#endif
  if (ENGINE_WRITES_C) publish_local_writes();
  sync_warp();
  // The engine would write on into the next group.
  if (!ENGINE_WRITES_C | (GROUPED && staging->rows < 16)) {
    if (!GROUPED || staging->rows > 0) write_rows(staging, buffer, col);
    if (ENGINE_WRITES_C) store_nothing();
  } else if (lane == 0) {
    store_box(address_of(buffer), staging->map, col, staging->row, staging->entry);
  }
}

// Takes the strip that starts at `row` of the tile. What was held must have left.
INLINE void send_strip(Staging* staging, const real* sums, Job job, int row, bool may_hold) {
  const int held = may_hold ? HELD_SUBTILES : 0;
  staging->col = job.col * PARTS;
  staging->row = job.row + row;
  staging->rows = job.rows - row;
  staging->entry = GROUPED ? 0 : job.entry;
  EACH (number, SUBTILES - held) {
    const Subtile subtile = subtile_of(sums, number);
    send_subtile(staging, &subtile, number);
  }
  EACH (i, held) staging->held[i] = subtile_of(sums, SUBTILES - held + i);
  staging->holding = true;
}

// Sends the held subtiles that are due at this step of the next tile; all are, by the last.
INLINE void send_held(Staging* staging, int step, int steps) {
  if (!staging->holding || step > GAP * HELD_SUBTILES) return;
  EACH (i, HELD_SUBTILES) {
    if (step == min(GAP * (i + 1), (i + 1) * steps / (HELD_SUBTILES + 1)))
      send_subtile(staging, &staging->held[i], SUBTILES - HELD_SUBTILES + i);
  }
}

INLINE void drain_staging(Staging* staging) {
  send_held(staging, 0, 1);
  AWAIT_STORES_BUT(0);
}
