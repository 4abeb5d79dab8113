// Copies the narrow operand for a core of direct.cl that multiplies in vector registers. The core's
// put_run says where each vector of a line goes, and it wants a multiple of PACKED_LINES lines.

#if IS_LIFTED
#define LIFTED(run) ((run) ^ LIFT)
#else
#define LIFTED(run) (run)
#endif

// A vector of each of WIDTH real lines, from `line` on, and from step p of k.
INLINE void read_square(factors square[WIDTH], Side narrow, int line, int p, int depth) {
  const __global input_t* from = narrow.start + line / PARTS * narrow.across + p * narrow.along;
  const int count = narrow.extent - line / PARTS;
#ifdef UNIT
#pragma nounroll
  for (int i = 0; i < WIDTH; ++i, p += WORD_K, from += WORD_K * narrow.along)
    square[i] = gather_words(from, narrow.across, narrow.along, count, depth - p);
  transpose((lanes*)square);
#else
  read_transposed(square, from, narrow.along, narrow.across, depth - p, count, narrow.conjugate);
#endif
}

// Copies `depth` steps as real lines, and fills up with 0. A complex line x becomes conj(x) and
// i conj(x): their real dot products with a line y are the two parts of the sum of x y.
INLINE void pack_narrow(__local factors* block, Side narrow, int lines, int depth) {
  const uint given = narrow.extent * PARTS;
  const int runs = CEIL_DIV(depth, VECTOR_K);
#if NARROW_ALONG_K
  const int whole = narrow.along == PARTS ? depth / VECTOR_K : 0;
  for (uint line = 0; line < given; line += PARTS, narrow.start += narrow.across) {
    for (int v = 0; v < runs; ++v) {
      const __global input_t* from = narrow.start + v * VECTOR_K * narrow.along;
      PREFETCH(from + narrow.across);
      const factors run =
          v < whole ? read_factors(from, PARTS, VECTOR_K, !narrow.conjugate)
                    : read_factors(from, narrow.along, depth - v * VECTOR_K, !narrow.conjugate);
      put_run(block, lines, runs, line, v, LIFTED(run));
#if PARTS == 2
      put_run(block, lines, runs, line + 1, v, times_i(run));
#endif
    }
  }
#else
  for (int v = 0; v < runs; ++v) {
    for (uint line = 0; line < given; line += WIDTH) {
      factors square[WIDTH];
      read_square(square, narrow, line, v * VECTOR_K, depth);
#pragma nounroll
      for (int i = 0; i < min(given - line, (uint)WIDTH); ++i)
        put_run(block, lines, runs, line + i, v, LIFTED(square[i]));
    }
  }
#endif
  for (uint line = given; line < lines || line % PACKED_LINES != 0; ++line)
    for (int v = 0; v < runs; ++v) put_run(block, lines, runs, line, v, LIFTED((factors)0));
}
