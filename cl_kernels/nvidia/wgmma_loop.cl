// The main loops of wgmma.cl. Each takes a warp group through the steps of one tile, and `panel` is
// the first 64 of its rows of A.
//
// FLUSH  the slices that the tensor cores sum before an IEEE addition takes over; 0 for all

#define SLICES (TILE_K / SLICE)

INLINE ulong slice_of(Form form, ulong stage, int term, int slice) {
  return moved_on(stage, place_in_stage(form, term) + slice * (form.along_k ? 32 : SLICE * 128));
}

// Starts on `count` slices of one term of A and one of B.
INLINE void start_slices(raw_sum* sums, ulong a, int term_a, ulong b, int term_b, int first,
                         int count, bool keep) {
  EACH (s, count)
    start_product(sums, slice_of(FORM_A, a, term_a, first + s),
                  slice_of(FORM_B, b, term_b, first + s), keep || s > 0);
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

INLINE real value_of(raw_sum sum) {
#if SCALED_INTEGERS
  return (int)sum;
#else
  return sum;
#endif
}

#if FLUSH == 0
INLINE void multiply_tile(Strips sums, Ring* ring, Staging* staging, int panel, int steps,
                          Turns* turns) {
#if SCALED_INTEGERS
  raw_sum raw[STRIPS][TILE_N / 2];
  EACH (i, STRIPS)
    EACH (j, TILE_N / 2) raw[i][j] = as_uint(sums[i][j]);
#else
  raw_sum(*raw)[TILE_N / 2] = sums;
#endif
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
      start_slices(raw[i], moved_on(a, i * PANEL_BYTES), 0, b, 0, 0, SLICES, step > 0);
    close_product_group();
    if (step == steps - 1) pass_turn(turns);
    await_previous_group();
    if (step > 0) release(previous);
    previous = empty(*ring);
    send_held(staging, step, steps);
    advance(ring);
  } while (++step < steps);
  await_all_groups();
  EACH (i, STRIPS) take_sums(raw[i]);
  release(previous);
  staging->holding = false;
  EACH (i, STRIPS)
    EACH (j, TILE_N / 2) sums[i][j] = value_of(raw[i][j]);
}
#elif TERMS == 1
// The tensor cores keep few bits of a sum of fp8, and know nothing of scales. So they sum one step
// at a time, in parts of one strip by PRODUCT_N columns, since the registers have room for no more.
// While one warp group promotes a part to its sums, another has the tensor cores.
#define PARTS_ACROSS (TILE_N / PRODUCT_N)
#define TILE_PARTS (STRIPS * PARTS_ACROSS)
typedef raw_sum Part[PRODUCT_N / 2];

INLINE void start_part(Part part, Ring ring, int panel, int number) {
  const int strip = number / PARTS_ACROSS, col = number % PARTS_ACROSS * PRODUCT_N;
  const ulong a = describe_tile(ring.stages + panel * PANEL_BYTES), b = describe_tile(ring.stages);
  start_slices(part, moved_on(moved_on(a, ring.stage * STAGE_PITCH), strip * PANEL_BYTES), 0,
               moved_on(moved_on(b, ring.stage * STAGE_PITCH), col * 128), 0, 0, SLICES, false);
}

// Scales a part, and adds it to the sums or starts them with it. The last frees the stage.
INLINE void promote(Strips sums, Part part, Ring ring, const Scales* scales, int number,
                    bool adds) {
  const int strip = number / PARTS_ACROSS, first = number % PARTS_ACROSS * PRODUCT_N / 2;
  const bool is_last = number == TILE_PARTS - 1;
  take_sums(part);
  if (!BY_COLUMNS && is_last) release(empty(ring));
  EACH (j, PRODUCT_N / 2) {
    const float x = value_of(part[j]), scale = scale_of(ring, scales, strip, first + j);
    real* sum = &sums[strip][first + j];
    *sum = adds ? fma(x, scale, *sum) : x * scale;
    settle(sum);
  }
  if (BY_COLUMNS && is_last) sync_warp(), release(empty(ring));
}

// Local memory is slow to answer while the tensor cores read it. So the next stage, if there is
// one, is awaited and its scales are read while this one's last part runs.
INLINE Scales look_ahead(Ring ring, bool has_next) {
  advance(&ring);
  if (has_next) await_phase(full(ring), ring.phase);
  return scales_of(ring);
}

INLINE void multiply_tile(Strips sums, Ring* ring, Staging* staging, int panel, int steps,
                          Turns* turns) {
  // The first step needs no room beside the sums. What the last tile holds there leaves meanwhile.
  Part parts[TILE_PARTS] = {{0}};
  await_phase(full(*ring), ring->phase);
  open_product_group();
  EACH (i, TILE_PARTS) start_part(parts[i], *ring, panel, i);
  close_product_group();
  send_held(staging, 0, 1);
  Scales scales = scales_of(*ring), next = look_ahead(*ring, steps > 1);
  await_all_groups();
  EACH (i, TILE_PARTS) promote(sums, parts[i], *ring, &scales, i, false);
  advance(ring);

  Part part = {0};
#pragma unroll 1
  for (int step = 1; step < steps; ++step, advance(ring)) {
    scales = next;
    EACH (i, TILE_PARTS) {
      open_product_group();
      start_part(part, *ring, panel, i);
      close_product_group();
      if (i == TILE_PARTS - 1) next = look_ahead(*ring, step + 1 < steps);
      await_all_groups();
      promote(sums, part, *ring, &scales, i, true);
    }
  }
  staging->holding = false;
  EACH (i, HELD_SUBTILES) staging->held[i] = (Subtile){{0}};  // or they would keep their registers
}
#else
// Split f32. Here too, one warp group adds while the other has the tensor cores.
INLINE void multiply_tile(Strips sums, Ring* ring, Staging* staging, int panel, int steps,
                          Turns* turns) {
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
}
#endif
