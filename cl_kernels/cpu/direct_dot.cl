// The core of direct.cl for a wide operand that is contiguous in k. Vectors run along k, and each
// sum is a dot product. A strip of MICRO_WIDE lines stays in the level-1 cache while the block of
// the narrow operand streams past it.

// The lines of a tile are interleaved, so that they make one stream. A lone tile may fill the
// block.
#define TILE (MICRO_NARROW * (BLOCK_K / RUN) + 1)
#define NARROW_BLOCK (BLOCK_LINES / MICRO_NARROW * TILE)
#define IN_BLOCK(line, run) \
  ((line) / MICRO_NARROW * TILE + (run)*MICRO_NARROW + (line) % MICRO_NARROW)

#define MICRO_SUMS (MICRO_NARROW * MICRO_WIDE)

// The sums lie as C does, in rows of whole vectors.
#define PITCH(lines, breadth) CEIL_DIV(WIDE_A ? (lines) : (breadth)*PARTS, WIDTH)
#define SUMS(lines, breadth) ((WIDE_A ? (breadth) : CEIL_DIV(lines, PARTS)) * PITCH(lines, breadth))
#define SPARE 0  // vectors after them

INLINE int in_sums(int lines, int breadth, uint line, int j) {
  const int pitch = PITCH(lines, breadth) * WIDTH;
  return WIDE_A ? j * pitch + line : line / PARTS * pitch + j * PARTS + line % PARTS;
}

INLINE lanes sums_of_run(const __local lanes* sums, int lines, int breadth, int row, int col) {
  return sums[row * PITCH(lines, breadth) + col / RUN];
}

INLINE void multiply_run(lanes dots[MICRO_SUMS], int height, const __local lanes* narrow, int j,
                         lanes wide) {
  EACH (i, MICRO_NARROW) {
    if (i < height) dots[i * MICRO_WIDE + j] = MAD(narrow[i], wide, dots[i * MICRO_WIDE + j]);
  }
}

// The micro-kernel. It prefetches the line at `ahead`, unless it would only wait for memory anyway.
INLINE void multiply(lanes dots[MICRO_SUMS], int height, const __local lanes* narrow,
                     const __global input_t* strip[MICRO_WIDE], long runs,
                     const __global input_t* ahead) {
#pragma nounroll
  for (long at = 0; at != runs * WIDTH; at += WIDTH, narrow += MICRO_NARROW) {
    if (height > 2) PREFETCH(ahead + at);
    EACH (j, MICRO_WIDE)
      multiply_run(dots, height, narrow, j, read_run(strip[j] + at, PARTS, RUN, false));
  }
}

typedef union {
  lanes all;
  real each[WIDTH];
} Reals;

// Adds the lanes that lie `apart`: those of x where the index lacks that bit, else those of y.
INLINE lanes fold(lanes x, lanes y, int apart) {
  const Reals xs = {x}, ys = {y};
  LANE_BY_LANE Reals kept, moved;
  EACH (i, WIDTH) {
    kept.each[i] = i & apart ? ys.each[i] : xs.each[i];
    moved.each[i] = i & apart ? ys.each[i ^ apart] : xs.each[i ^ apart];
  }
  return kept.all + moved.all;
}

// Adds up the lanes of each sum, neighbours last: compilers add those with x86's hadd, which would
// confine the micro-kernel's sums to 16 registers.
INLINE void add_lanes(real totals[MICRO_SUMS], lanes dots[MICRO_SUMS]) {
  EACH (round, LOG_WIDTH)
    EACH (i, MICRO_SUMS) {
      const int apart = WIDTH / 2 >> round;
      if (i % WIDTH < apart)
        dots[i] = fold(dots[i], dots[i + apart < MICRO_SUMS ? i + apart : i], apart);
    }
  EACH (i, MICRO_SUMS) {
    const Reals folded = {dots[i / WIDTH * WIDTH]};
    totals[i] = folded.each[i % WIDTH];
  }
}

INLINE void multiply_block(__local lanes* sums, const __local lanes* block, Side wide, int lines,
                           int breadth, int depth) {
  const int runs = depth / RUN;
  const int tiles = CEIL_DIV(lines, MICRO_NARROW);

  for (int first = 0; first < breadth; first += MICRO_WIDE) {
    // Past the edge, the last line stands in.
    const __global input_t* strip[MICRO_WIDE];
    EACH (j, MICRO_WIDE) strip[j] = wide.start + min(first + j, wide.extent - 1) * wide.across;
    lanes tail[MICRO_WIDE];
#pragma nounroll
    for (int j = 0; j < MICRO_WIDE && depth % RUN != 0; ++j) {
      const __global input_t* line = wide.start + min(first + j, wide.extent - 1) * wide.across;
      tail[j] = read_run(line + runs * WIDTH, PARTS, depth % RUN, false);
    }

    for (int tile = 0; tile < tiles; ++tile) {
      const __local lanes* narrow = block + tile * TILE;
      const int top = tile * MICRO_NARROW;
      // Between them, the tiles prefetch the next strip.
      const __global input_t* ahead = strip[0] + (MICRO_WIDE + tile % MICRO_WIDE) * wide.across;
      lanes dots[MICRO_SUMS];
      EACH (i, MICRO_SUMS) dots[i] = 0;
      WITH_HEIGHT(height, lines - top, multiply(dots, height, narrow, strip, runs, ahead));
      if (depth % RUN != 0) {
        EACH (j, MICRO_WIDE)
          multiply_run(dots, MICRO_NARROW, narrow + runs * MICRO_NARROW, j, tail[j]);
      }

      real totals[MICRO_SUMS];
      add_lanes(totals, dots);
      EACH (i, MICRO_NARROW)
        EACH (j, MICRO_WIDE) {
          const int at = in_sums(tiles * MICRO_NARROW, breadth, top + i, first + j);
          ((__local real*)sums)[at] += totals[i * MICRO_WIDE + j];
        }
    }
  }
}
