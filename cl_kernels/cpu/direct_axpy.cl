// The core of direct.cl for a wide operand that is contiguous in m or n. Vectors run that way, and
// the narrow operand is broadcast. A pass takes up to PASS_K steps of k side by side, from end to
// end, which memory serves far better than one strip after another over all of k.
//
// The two lines of a complex narrow element give the products with its real and its imaginary part.

#define VECTORS (MICRO_WIDE / RUN)

// The extra vector keeps lines from sharing cache sets.
#define PITCH (BLOCK_K / RUN + 1)
#define NARROW_BLOCK (BLOCK_LINES * PITCH)
#define PACKED_LINES MICRO_NARROW

INLINE void put_run(__local factors* block, int lines, int runs, uint line, int v, factors run) {
  block[line * PITCH + v] = run;
}

// The sums lie in the order of their use: by strips of MICRO_WIDE elements, and then by lines.
#define SUMS(lines, breadth) ((lines) * ((breadth) / RUN))

#define SPARE (PASS_K * VECTORS)  // vectors after them, for the copy of a strip

INLINE int in_sums(int lines, int line, uint j) {
  return (j / MICRO_WIDE * lines + line) * VECTORS + j % MICRO_WIDE / RUN;
}

#define finish_sums(sums, lines, breadth)

INLINE lanes part_of_run(const __local lanes* sums, int lines, int row, int col, int part) {
  if (!WIDE_A) return sums[in_sums(lines, row * PARTS + part, col)];
  real run[WIDTH];
  EACH (i, WIDTH) {
    const int line = min((col + i / PARTS) * PARTS + part, lines - 1);
    run[i] = ((const __local real*)&sums[in_sums(lines, line, row)])[row % RUN * PARTS + i % PARTS];
  }
  return WIDE(vload)(0, run);
}

INLINE lanes sums_of_run(const __local lanes* sums, int lines, int breadth, int row, int col) {
  const lanes run = part_of_run(sums, lines, row, col, 0);
  return PARTS == 1 ? run : run + times_i(part_of_run(sums, lines, row, col, 1));
}

// The micro-kernel. It reads a strip in place and leaves a `copy`, or else it reads that copy.
INLINE void multiply(__local lanes* sums, int height, const __local real* narrow, int steps,
                     const __global input_t* strip, long stride, __local lanes* copy,
                     bool in_place) {
  lanes tile[MICRO_NARROW][VECTORS];
  EACH (i, MICRO_NARROW)
    EACH (v, VECTORS) {
      if (i < height) tile[i][v] = sums[i * VECTORS + v];
    }
  const __local real* const end = narrow + steps * PARTS;
#pragma nounroll
  do {
    lanes wide[VECTORS];
    EACH (v, VECTORS) wide[v] = in_place ? read_run(strip + v * WIDTH, PARTS, RUN, false) : copy[v];
    if (in_place)
      EACH (v, VECTORS) copy[v] = wide[v];
    EACH (i, MICRO_NARROW)
      EACH (v, VECTORS) {
        if (i < height) tile[i][v] = MAD((lanes)narrow[i * PITCH * WIDTH], wide[v], tile[i][v]);
      }
    strip += stride, copy += VECTORS, narrow += PARTS;
  } while (narrow != end);
  EACH (i, MICRO_NARROW)
    EACH (v, VECTORS) {
      if (i < height) sums[i * VECTORS + v] = tile[i][v];
    }
}

// Copies a strip that has only `count` elements in each step.
INLINE void copy_edge(__local lanes* copy, const __global input_t* strip, long stride, int steps,
                      int count) {
#pragma nounroll
  for (int i = 0; i < steps * VECTORS; ++i) {
    const __global input_t* from = strip + i / VECTORS * stride + i % VECTORS * WIDTH;
    const int left = count - i % VECTORS * RUN;
    copy[i] = left > 0 ? read_run(from, PARTS, left, false) : (lanes)0;
  }
}

// One tile reads a strip from memory. The others take its copy, whose steps cannot crowd each other
// out of the level-1 cache.
INLINE void multiply_block(__local lanes* sums, const __local lanes* block, Side wide, int lines,
                           int breadth, int depth) {
  const int tiles = CEIL_DIV(lines, MICRO_NARROW);
  const int last = (tiles - 1) * MICRO_NARROW;
  // Long passes spare the sums, and short ones suit memory, which is all that few tiles wait for.
  const int pass = min(8 * tiles, PASS_K);
  // Between them, the tiles of a strip prefetch as much of the next pass.
  const int quota = CEIL_DIV(pass, tiles);
  __local lanes* const copy = sums + SUMS(tiles * MICRO_NARROW, breadth);

  for (int p = 0; p < depth; p += pass) {
    const int steps = min(pass, depth - p);
    const __local real* const narrow = (const __local real*)block + p * PARTS;
    for (int j = 0; j < breadth; j += MICRO_WIDE) {
      const __global input_t* const strip = wide.start + p * wide.along + j * PARTS;
      const __global input_t* ahead = strip + pass * wide.along;
      const bool whole = wide.extent - j >= MICRO_WIDE;
      if (!whole) copy_edge(copy, strip, wide.along, steps, wide.extent - j);

      for (int top = last, left = pass; top >= 0; top -= MICRO_NARROW) {
#pragma nounroll
        for (const int until = max(left - quota, 0); left > until; --left, ahead += wide.along)
          EACH (l, CEIL_DIV(MICRO_WIDE, LINE)) PREFETCH(ahead + l * LINE * PARTS);
        __local lanes* const tile = sums + in_sums(tiles * MICRO_NARROW, top, j);
        const __local real* const narrow_tile = narrow + top * PITCH * WIDTH;
        if (top == last && whole) {
          WITH_HEIGHT(height, MICRO_NARROW, lines - top,
                      multiply(tile, height, narrow_tile, steps, strip, wide.along, copy, true));
        } else {
          multiply(tile, MICRO_NARROW, narrow_tile, steps, strip, 0, copy, false);
        }
      }
    }
  }
}
