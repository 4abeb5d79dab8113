// Brings an operand into words. It is a set of lines along k: the rows of A or the columns of B. A
// square is WIDTH vectors with SQUARE_K steps of k of WIDTH lines. Beyond the edges it holds 0.

#define SQUARE_K (WIDTH * WORD_K)
#define ROW_OF_SQUARES(depth) (CEIL_DIV(depth, SQUARE_K) * WIDTH)  // in vectors
// The extra vector keeps groups of lines from sharing cache sets.
#define GROUP_PITCH(depth) (ROW_OF_SQUARES(depth) + 1)
#define FIELD_BITS (32 / WORD_K)

#if WORD_K == 2
typedef short field;
#else
typedef char field;
#endif
typedef field fields __attribute__((ext_vector_type(SQUARE_K)));
typedef input_t inputs __attribute__((ext_vector_type(SQUARE_K)));

// The strides count elements.
typedef struct {
  const __global input_t* start;
  long across, along;  // from line to line, and along k
  int count, depth;
} Lines;

// The first `count` elements, `step` apart, of a line.
INLINE words read_words(const __global input_t* from, long step, int count) {
  inputs some = 0;
  if (step == 1 && count >= SQUARE_K) {
    some = LOAD_LANES(inputs, from);
#ifdef MASKS_BYTES
  } else if (step == 1) {
    READ_MASKED(some, from, count);
#endif
  } else {
#pragma nounroll
    for (int p = 0; p < min(count, SQUARE_K); ++p) ((input_t*)&some)[p] = from[p * step];
  }
  return __builtin_astype(__builtin_convertvector(some, fields), words);
}

// One word of each of `count` lines, with the first `depth` of its steps.
INLINE words gather_words(const __global input_t* from, long across, long along, int count,
                          int depth) {
  words all = 0;
  EACH (p, WORD_K) {
    if (p >= depth) continue;
    const words step = __builtin_convertvector(read_input(from + p * along, across, count), words);
    all |= (step & ~0u >> (32 - FIELD_BITS)) << p * FIELD_BITS;
  }
  return all;
}

// Lines that are contiguous in k come as a vector each. The next group is prefetched.
INLINE void pack_along(__local words* block, int pitch, Lines lines, bool by_lines, words flip) {
  for (; lines.count > 0; lines.count -= WIDTH, lines.start += WIDTH * lines.across) {
    __local words* to = block;
    for (int p = 0; p < lines.depth; p += SQUARE_K, to += WIDTH) {
      const __global input_t* from = lines.start + p * lines.along;
      if (lines.along == 1 && lines.count >= WIDTH && lines.depth - p >= SQUARE_K) {
        words square[WIDTH];
        EACH (i, WIDTH) {
          if (!by_lines) PREFETCH(from + (WIDTH + i) * lines.across);
          square[i] = read_words(from + i * lines.across, 1, SQUARE_K) ^ flip;
        }
        if (!by_lines) transpose((lanes*)square);
        EACH (i, WIDTH) to[i] = square[i];
#ifdef MASKS_BYTES
      } else if (by_lines && lines.along == 1 && lines.count >= WIDTH) {
        EACH (i, WIDTH) to[i] = read_words(from + i * lines.across, 1, lines.depth - p) ^ flip;
#endif
      } else {
        const int count = min(lines.count, WIDTH);
#pragma nounroll
        for (int i = 0; i < count; ++i, from += lines.across)
          to[i] = read_words(from, lines.along, lines.depth - p) ^ flip;
        for (int i = count; i < WIDTH; ++i) to[i] = 0;
        if (!by_lines) transpose_in_place((__local lanes*)to);
      }
    }
    block += pitch;
  }
}

// Other lines come a word at a time, from end to end of the operand's own rows or columns.
INLINE void pack_across(__local words* block, int pitch, Lines lines, bool by_lines, words flip) {
  const int groups = CEIL_DIV(lines.count, WIDTH);
  for (; lines.depth > 0; block += WIDTH) {
    for (int i = 0; i < WIDTH; ++i, lines.depth -= WORD_K, lines.start += WORD_K * lines.along) {
      if (lines.depth <= 0) {
        for (int g = 0; g < groups; ++g) block[g * pitch + i] = 0;
        continue;
      }
      const int whole = lines.across == 1 && lines.depth >= WORD_K ? lines.count / WIDTH : 0;
      int g = 0;
      for (; g < whole; ++g) {
        // The groups that share a cache line prefetch one step each.
        const __global input_t* from = lines.start + g * WIDTH;
        if (!by_lines) PREFETCH(from + (4 * WORD_K + g % WORD_K) * lines.along);
        block[g * pitch + i] = gather_words(from, 1, lines.along, WIDTH, WORD_K) ^ flip;
      }
      for (; g < groups; ++g) {
        block[g * pitch + i] = gather_words(lines.start + g * WIDTH * lines.across, lines.across,
                                            lines.along, lines.count - g * WIDTH, lines.depth) ^
                               flip;
      }
    }
    for (int g = 0; g < groups && by_lines; ++g)
      transpose_in_place((__local lanes*)block + g * pitch);
  }
}

// Each group of WIDTH lines becomes a row of squares, `pitch` vectors after the last. A vector of a
// square is one line if `by_lines`, and else one word of all lines. Words are xored with `flip`.
INLINE void pack_squares(__local words* block, int pitch, Lines lines, bool along_k, bool by_lines,
                         words flip) {
  if (along_k) {
    pack_along(block, pitch, lines, by_lines, flip);
  } else {
    pack_across(block, pitch, lines, by_lines, flip);
  }
}

// What sums start from, for a vector of columns whose words are so many vectors `apart`.
#define FIND_LIFT(start, columns, apart, depth)                                            \
  {                                                                                        \
    lanes excess[4] = {0};                                                                 \
    for (int p = 0; p < CEIL_DIV(depth, WORD_K); p += 4)                                   \
      EACH (i, 4) excess[i] = add_products(excess[i], LIFT, (columns)[(p + i) * (apart)]); \
    start = -(excess[0] + excess[1] + excess[2] + excess[3]);                              \
  }

// Packs the second factor by words. If the first is lifted, the last vector of each group's `pitch`
// gets what its sums start from.
INLINE void pack_columns(__local lanes* block, int pitch, Lines columns, bool along_k) {
  pack_squares((__local words*)block, pitch, columns, along_k, false, 0);
#if IS_LIFTED
  for (; columns.count > 0; columns.count -= WIDTH, block += pitch)
    FIND_LIFT(block[pitch - 1], block, 1, columns.depth);
#endif
}
