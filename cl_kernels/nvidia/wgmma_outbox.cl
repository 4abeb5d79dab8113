// A warp's way to C through the copy engine, in boxes of 16 rows of 128 bytes. All compute units
// end their tiles together, so the way is crowded then. The last boxes therefore wait in registers,
// and leave while the next tile is multiplied.
//
// BOXES  how many boxes a warp has in local memory
// HELD   how many more it holds in registers

#define BOX_BYTES (16 * 128)
#define BOX_REALS (128 / (int)sizeof(output_t))
#define STRIP_BOXES (STRIP / BOX_REALS)
#define GAP 3  // the steps of k between held boxes

// A lane's share of a box.
typedef struct {
  uint words[16];
} Box;

typedef struct {
  const __global uchar* map;
  __local uchar* buffers;
  int col, row, entry;  // where the latest strip goes; `col` counts reals
  bool holding;
  Box held[HELD > 0 ? HELD : 1];
} Outbox;

INLINE Box box_of(const real* sums, int number) {
  Box box;
#if SHORT_OUTPUT
  EACH (p, 16) box.words[p] = as_uint(result_of(sums, 16 * number + p));
#else
  EACH (p, 8) {
    const uint2 pair = as_uint2(result_of(sums, 8 * number + p));
    box.words[2 * p] = pair.x;
    box.words[2 * p + 1] = pair.y;
  }
#endif
  return box;
}

INLINE void send_box(const Outbox* outbox, const Box* box, int number) {
  const int lane = lane_id();
  __local uchar* buffer = outbox->buffers + number % max(BOXES, 1) * BOX_BYTES;
  if (number == 0) {
    AWAIT_STORES_BUT(0);
  } else {
    AWAIT_STORES_BUT(BOXES > 0 ? BOXES - 1 : 0);
  }
  sync_warp();
#if SHORT_OUTPUT
  EACH (i, 4)
    store_matrices(address_of(buffer) + lane % 16 * 128 + ((2 * i + lane / 16) ^ lane % 8) * 16,
                   box->words + 4 * i);
#else
  EACH (p, 8) {
    const int offset = (row_of(p) + lane / 4) * 128 + ((p / 2 * 32 + lane % 4 * 8) ^ lane / 4 * 16);
    *(__local uint2*)(buffer + offset) = (uint2)(box->words[2 * p], box->words[2 * p + 1]);
  }
#endif
  publish_local_writes();
  sync_warp();
  if (lane == 0)
    store_box(address_of(buffer), outbox->map, outbox->col + number * BOX_REALS, outbox->row,
              outbox->entry);
}

// Takes the strip that starts at `row` of the tile. What was held must have left.
INLINE void post_strip(Outbox* outbox, const real* sums, Tile tile, int row) {
  outbox->col = tile.col * PARTS;
  outbox->row = tile.row + row;
  outbox->entry = tile.entry;
  EACH (number, STRIP_BOXES - HELD) {
    const Box box = box_of(sums, number);
    send_box(outbox, &box, number);
  }
  EACH (i, HELD) outbox->held[i] = box_of(sums, STRIP_BOXES - HELD + i);
  outbox->holding = true;
}

// Sends the held boxes that are due at this step of the next tile; all are, by the
// last.
INLINE void send_held(const Outbox* outbox, int step, int steps) {
  if (!outbox->holding || step > GAP * HELD) return;
  EACH (i, HELD) {
    if (step == min(GAP * (i + 1), steps - 1))
      send_box(outbox, &outbox->held[i], STRIP_BOXES - HELD + i);
  }
}

INLINE void close_outbox(const Outbox* outbox) {
  send_held(outbox, 0, 1);
  AWAIT_STORES_BUT(0);
}
