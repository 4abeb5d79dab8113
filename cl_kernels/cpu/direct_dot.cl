// The core of direct.cl for a wide operand that is contiguous in k. Each sum is a dot product in
// DOT_LANES lanes. A vector of the narrow operand holds a `piece` of so many lanes from each of its
// lines, and meets one piece of a wide line, repeated. The shorter the pieces, the more lines a
// tile has, and the less often the wide operand is read.
//
// DOT_LANES   2, 4, 8 or 16
// PIECES      WIDTH / DOT_LANES
//
// Where the narrow operand is lifted, it has one more line, of zeros, whose sums are the excess.

#define VECTORS (MICRO_NARROW / PIECES)
#define MICRO_SUMS (VECTORS * MICRO_WIDE)

// A swizzle, such as .s01230123.
#define TWICE(digits) JOIN(digits, digits)
#define LANES_2 01
#define LANES_4 0123
#define LANES_8 01234567
#define LANES_16 0123456789abcdef
#define TIMES_1(digits) digits
#define TIMES_2(digits) TWICE(digits)
#define TIMES_4(digits) TWICE(TIMES_2(digits))
#define TIMES_8(digits) TWICE(TIMES_4(digits))
#define REPEATED(x) (x).JOIN(s, JOIN(TIMES_, PIECES)(JOIN(LANES_, DOT_LANES)))

// How a lane of the wide operand is stored.
#ifndef UNIT
typedef JOIN(REAL, DOT_LANES) piece;
typedef JOIN(JOIN(STORED_, INPUT), DOT_LANES) stored_piece;
#define widen_pieces widen_input
#else
typedef JOIN(uint, DOT_LANES) piece;
#if UNIT == I16_PAIRS
typedef JOIN(ushort, DOT_LANES) stored_piece;
#else
typedef piece stored_piece;
#endif
#define widen_pieces(x) \
  __builtin_astype(__builtin_convertvector(__builtin_astype(x, inputs), fields), words)
#endif

INLINE factors read_piece(const __global input_t* from) {
#ifdef CLANG_FOR_CPU
  return widen_pieces(REPEATED(LOAD_LANES(stored_piece, from)));
#else
  return widen_pieces(REPEATED(JOIN(vload, DOT_LANES)(0, from)));
#endif
}

typedef union {
  factors all;
  piece each[PIECES];
} Pieces;

// ---- The narrow block: tile after tile, each a single stream and as compact as it can be ----

#define PACKED_LINES PIECES
#define TILE(runs) (MICRO_NARROW * (runs) + 1)
#define NARROW_BLOCK (BLOCK_LINES / MICRO_NARROW * TILE(BLOCK_K / VECTOR_K))

INLINE void put_run(__local factors* block, int lines, int runs, uint line, int v, factors run) {
  const int tile = line / MICRO_NARROW;
  const long height = min(CEIL_DIV(lines, PIECES) - tile * VECTORS, VECTORS) * PIECES;
  __local piece* to =
      (__local piece*)(block + tile * TILE(runs) + v * height) + line % MICRO_NARROW;
  const Pieces pieces = {run};
  EACH (i, PIECES) to[i * height] = pieces.each[i];
}

// ---- The sums lie as C does, in rows of whole vectors ----

#define PITCH(lines, breadth) CEIL_DIV(WIDE_A ? (lines) : (breadth)*PARTS, WIDTH)
#define SUMS(lines, breadth) ((WIDE_A ? (breadth) : CEIL_DIV(lines, PARTS)) * PITCH(lines, breadth))
#define SPARE 0  // vectors after them

INLINE int in_sums(int lines, int breadth, uint line, int j) {
  const int pitch = PITCH(CEIL_DIV(lines, MICRO_NARROW) * MICRO_NARROW, breadth) * WIDTH;
  return WIDE_A ? j * pitch + line : line / PARTS * pitch + j * PARTS + line % PARTS;
}

INLINE void finish_sums(__local lanes* sums, int lines, int breadth) {
  __local real* const each = (__local real*)sums;
  for (int line = 0; IS_LIFTED && line < lines - 1; ++line) {
    for (int j = 0; j < breadth; ++j)
      each[in_sums(lines, breadth, line, j)] -= each[in_sums(lines, breadth, lines - 1, j)];
  }
}

INLINE lanes sums_of_run(const __local lanes* sums, int lines, int breadth, int row, int col) {
  return sums[row * PITCH(lines, breadth) + col / RUN];
}

// ---- A tile ----

INLINE void multiply_piece(lanes dots[MICRO_SUMS], int height, const __local factors* narrow, int j,
                           factors wide) {
  EACH (i, VECTORS) {
    if (i < height)
      dots[i * MICRO_WIDE + j] = add_products(dots[i * MICRO_WIDE + j], narrow[i], wide);
  }
}

// The micro-kernel, for `height` vectors of lines. The `tails` are what follows the whole vectors.
INLINE void multiply(lanes dots[MICRO_SUMS], int height, const __local factors* narrow,
                     const __global input_t* strip[MICRO_WIDE], const Pieces tails[MICRO_WIDE],
                     int depth, Ahead ahead) {
  const long end = depth / VECTOR_K * VECTOR_REALS;
#pragma nounroll
  for (long at = 0; at != end; at += VECTOR_REALS) {
    const bool is_lone = ahead.count == MICRO_WIDE;
    if (AMD_CPU & is_lone) {
      // The processor does better unaided.
    } else if (PIECES == 1 && is_lone) {
      // A lone tile of so few lines only waits for memory, which serves one strip at a time best.
      const long near = at + 8 * LINE * PARTS;
      const long to = near < end ? near : near - end + (ahead.start - strip[0]);
      EACH (j, MICRO_WIDE) PREFETCH_NEAR(strip[j] + to);
    } else {
      prefetch_lines(ahead, at);
    }
    EACH (p, PIECES) {
      EACH (j, MICRO_WIDE)
        multiply_piece(dots, height, narrow, j,
                       read_piece(strip[j] + at + p * VECTOR_REALS / PIECES));
      narrow += height;
    }
  }
#pragma nounroll
  for (int p = 0; p * VECTOR_K < depth % VECTOR_K * PIECES; ++p, narrow += height)
    EACH (j, MICRO_WIDE) multiply_piece(dots, height, narrow, j, REPEATED(tails[j].each[p]));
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
// confine the micro-kernel's sums to 16 registers. DOT_LANES vectors become the lanes of one.
INLINE void add_lanes(Reals totals[CEIL_DIV(MICRO_SUMS, DOT_LANES)], lanes dots[MICRO_SUMS]) {
  EACH (round, LOG_WIDTH)
    EACH (i, MICRO_SUMS) {
      const int apart = DOT_LANES / 2 >> round;
      if (i % DOT_LANES < apart)
        dots[i] = fold(dots[i], dots[i + apart < MICRO_SUMS ? i + apart : i], apart);
    }
  EACH (i, CEIL_DIV(MICRO_SUMS, DOT_LANES)) totals[i].all = dots[i * DOT_LANES];
}

HOLDS_ASSEMBLY void multiply_block(__local lanes* sums, const __local factors* block, Side wide,
                                   int lines, int breadth, int depth) {
  const int tiles = CEIL_DIV(lines, MICRO_NARROW);
  const int rest = depth % VECTOR_K;

  for (int first = 0; first < breadth; first += MICRO_WIDE) {
    // Past the edge, the last line stands in.
    const __global input_t* strip[MICRO_WIDE];
    EACH (j, MICRO_WIDE) strip[j] = wide.start + min(first + j, wide.extent - 1) * wide.across;
    Pieces tails[MICRO_WIDE];
#pragma nounroll
    for (int j = 0; j < MICRO_WIDE && rest != 0; ++j) {
      const __global input_t* line = wide.start + min(first + j, wide.extent - 1) * wide.across;
      tails[j].all = read_factors(line + (depth - rest) * PARTS, PARTS, rest, false);
    }

    for (int tile = 0; tile < tiles; ++tile) {
      const __local factors* narrow = block + tile * TILE(CEIL_DIV(depth, VECTOR_K));
      const int top = tile * MICRO_NARROW;
      const Ahead ahead = lines_ahead(wide, first, depth, tile, tiles);
      lanes dots[MICRO_SUMS];
      EACH (i, MICRO_SUMS) dots[i] = 0;
      WITH_HEIGHT(height, VECTORS, CEIL_DIV(lines - top, PIECES),
                  multiply(dots, height, narrow, strip, tails, depth, ahead));

      Reals totals[CEIL_DIV(MICRO_SUMS, DOT_LANES)];
      add_lanes(totals, dots);
#pragma nounroll
      for (int p = 0; p < min(lines - top, PIECES); ++p) {
        EACH (i, MICRO_SUMS) {
          const int line = top + i / MICRO_WIDE * PIECES + p;
          ((__local real*)sums)[in_sums(lines, breadth, line, first + i % MICRO_WIDE)] +=
              totals[i / DOT_LANES].each[p * DOT_LANES + i % DOT_LANES];
        }
      }
    }
  }
}
