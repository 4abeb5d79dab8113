// The core of direct.cl on AMX, for a wide operand that is contiguous in k. Its squares are the
// left factors as they lie in memory. Registers 0 to 3 hold a tile's sums, 4 and 5 two squares of
// the wide operand, and 6 and 7 two of the narrow one. Quarters outside C are left out.

#define NARROW_BLOCK (BLOCK_LINES / 16 * GROUP_PITCH(BLOCK_K))

INLINE void pack_narrow(__local words* block, Side narrow, int lines, int depth) {
  const Lines all = {narrow.start, narrow.across, narrow.along, lines, depth};
  pack_squares(block, GROUP_PITCH(depth), all, NARROW_ALONG_K, false, 0);
}

// The sums lie in squares, with a vector for each wide line until they are finished.
#define SUMS(lines, breadth) ((lines) / 16 * (breadth))
#define SPARE 0  // vectors after them

INLINE int square_at(int breadth, uint line, uint j) { return line / 16 * breadth + j / 16 * 16; }

INLINE void finish_sums(__local lanes* sums, int lines, int breadth) {
  for (int i = 0; !WIDE_A && i < CEIL_DIV(lines, 16) * breadth; i += 16)
    transpose_in_place(sums + i);
}

INLINE lanes sums_of_run(const __local lanes* sums, int lines, int breadth, uint row, uint col) {
  return sums[square_at(breadth, WIDE_A ? col : row, WIDE_A ? row : col) + row % 16];
}

// A square at an edge is loaded from a copy, which is filled up with 0.
INLINE void copy_edge(words copy[16], const __global input_t* from, long across, int count,
                      int depth) {
#pragma nounroll
  for (int i = 0; i < 16; ++i) copy[i] = i < count ? read_words(from + i * across, 1, depth) : 0;
}

#define LOAD_WIDE(t, j)                                                 \
  {                                                                     \
    const __global input_t* from = wide.start + (j)*wide.across + p;    \
    if (wide.extent - (j) >= 16 && depth - p >= SQUARE_K) {             \
      LOAD_TILE(t, from, wide.across * sizeof(input_t));                \
    } else {                                                            \
      copy_edge(edge, from, wide.across, wide.extent - (j), depth - p); \
      LOAD_TILE(t, edge, 64);                                           \
    }                                                                   \
  }

#define EACH_QUARTER(move)                                          \
  {                                                                 \
    move(0, corner, 64);                                            \
    if (two_narrow) move(1, corner + breadth, 64);                  \
    if (two_wide) move(2, corner + 16, 64);                         \
    if (two_narrow && two_wide) move(3, corner + breadth + 16, 64); \
  }

HOLDS_ASSEMBLY void multiply_block(__local lanes* sums, const __local words* block, Side wide,
                                   int lines, int breadth, int depth) {
  const long pitch = GROUP_PITCH(depth);
  const int tiles = CEIL_DIV(lines, 32);
  words edge[16];
  USING_TILES();
  for (int first = 0; first < breadth; first += 32) {
    for (int tile = 0; tile < tiles; ++tile) {
      const bool two_wide = wide.extent - first > 16, two_narrow = lines - 32 * tile > 16;
      __local lanes* const corner = sums + square_at(breadth, 32 * tile, first);
      const __local words* narrow = block + 2 * tile * pitch;
      const Ahead ahead = lines_ahead(wide, first, depth, tile, tiles);
      EACH_QUARTER(LOAD_TILE);
      for (int p = 0; p < depth; p += SQUARE_K, narrow += 16) {
        LOAD_WIDE(4, first);
        STREAM_TILE(6, narrow, 64);
        MULTIPLY_TILES(0, 4, 6);
        if (two_narrow) {
          STREAM_TILE(7, narrow + pitch, 64);
          MULTIPLY_TILES(1, 4, 7);
        }
        if (two_wide) {
          LOAD_WIDE(5, first + 16);
          MULTIPLY_TILES(2, 5, 6);
          if (two_narrow) MULTIPLY_TILES(3, 5, 7);
        }
        // A lone tile asks for enough cache lines at a time by itself.
        if (tiles > 1) prefetch_lines(ahead, p);
      }
      EACH_QUARTER(STORE_TILE);
    }
  }
}
