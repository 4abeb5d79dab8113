// A warp's way to C through staging buffers in local memory and the copy engine, in subtiles of 16
// rows of 128 bytes. All compute units end their tiles together, so the way is crowded then. The
// last subtiles therefore wait in registers, and leave while the next tile is multiplied.
//
// STAGING_BUFFERS  how many subtiles a warp has in local memory; with 0, it stores its own results
// HELD_SUBTILES    how many more it holds in registers

#define SUBTILE_BYTES (16 * 128)
#define SUBTILE_REALS (128 / (int)sizeof(output_t))
#define SUBTILES (STRIP / SUBTILE_REALS)
#define STAGING_BYTES (STAGING_BUFFERS * SUBTILE_BYTES)
#define GAP 3  // the steps of k between held subtiles

// A lane's share of a subtile.
typedef struct {
  uint words[16];
} Subtile;

typedef struct {
  const __global uchar* map;
  __local uchar* buffers;
  int col, row, entry;  // where the latest strip goes; `col` counts reals
  bool holding;
  Subtile held[HELD_SUBTILES > 0 ? HELD_SUBTILES : 1];
} Staging;

INLINE Subtile subtile_of(const Strip* strip, const real* sums, int number) {
  Subtile subtile;
#if SHORT_OUTPUT
  EACH (p, 16) subtile.words[p] = as_uint(result_of(strip, sums, 16 * number + p));
#else
  EACH (p, 8) {
    const uint2 pair = as_uint2(result_of(strip, sums, 8 * number + p));
    subtile.words[2 * p] = pair.x;
    subtile.words[2 * p + 1] = pair.y;
  }
#endif
  return subtile;
}

INLINE void send_subtile(const Staging* staging, const Subtile* subtile, int number) {
  const int lane = lane_id();
  __local uchar* buffer = staging->buffers + number % max(STAGING_BUFFERS, 1) * SUBTILE_BYTES;
  if (number == 0) {
    AWAIT_STORES_BUT(0);
  } else {
    AWAIT_STORES_BUT(STAGING_BUFFERS > 0 ? STAGING_BUFFERS - 1 : 0);
  }
  sync_warp();
#if SHORT_OUTPUT
  EACH (i, 4)
    store_matrices(address_of(buffer) + lane % 16 * 128 + ((2 * i + lane / 16) ^ lane % 8) * 16,
                   subtile->words + 4 * i);
#else
  EACH (p, 8) {
    const int offset = (row_of(p) + lane / 4) * 128 + ((p / 2 * 32 + lane % 4 * 8) ^ lane / 4 * 16);
    *(__local uint2*)(buffer + offset) = (uint2)(subtile->words[2 * p], subtile->words[2 * p + 1]);
  }
#endif
  publish_local_writes();
  sync_warp();
  if (lane == 0)
    store_box(address_of(buffer), staging->map, staging->col + number * SUBTILE_REALS, staging->row,
              staging->entry);
}

// Takes the strip that starts at `row` of the tile. What was held must have left.
INLINE void send_strip(Staging* staging, const Strip* strip, const real* sums, Job job, int row) {
  staging->col = job.col * PARTS;
  staging->row = job.row + row;
  staging->entry = job.entry;
  EACH (number, SUBTILES - HELD_SUBTILES) {
    const Subtile subtile = subtile_of(strip, sums, number);
    send_subtile(staging, &subtile, number);
  }
  EACH (i, HELD_SUBTILES) staging->held[i] = subtile_of(strip, sums, SUBTILES - HELD_SUBTILES + i);
  staging->holding = true;
}

// Sends the held subtiles that are due at this step of the next tile; all are, by the last.
INLINE void send_held(const Staging* staging, int step, int steps) {
  if (!staging->holding || step > GAP * HELD_SUBTILES) return;
  EACH (i, HELD_SUBTILES) {
    if (step == min(GAP * (i + 1), steps - 1))
      send_subtile(staging, &staging->held[i], SUBTILES - HELD_SUBTILES + i);
  }
}

INLINE void drain_staging(const Staging* staging) {
  send_held(staging, 0, 1);
  AWAIT_STORES_BUT(0);
}
