// Packs an operand that is not stored as `input_t`, through formats.cl, into the blocks that
// packed_reals.cl or packed_words.cl would make. A, and a B that has blocks of any kind, lie along
// k. For a unit of words, weights are rounded to bf16.
//
// A_UNIT        the bytes that its View counts in; likewise B
// A_BYTES_256   those that 256 elements take; likewise B

// A line is decoded so many steps at a time, so that their runs share the work on scales.
#define CHUNK_K 64

// A piece is the vector that a run of reals, or two as words, become.
#ifdef UNIT
#define STEPS_IN_LANE 2
#else
#define STEPS_IN_LANE 1
#endif
#define PIECE_K (STEPS_IN_LANE * RUN)
#define PIECES (CHUNK_K / PIECE_K)

// Where a block starts in its operand.
typedef struct {
  const Problem* problem;
  const __global uchar* buffer;
  long entry, line, first;
} Corner;

INLINE lanes run_along(const Corner* at, bool of_b, int line, int p, int depth) {
  // The mask changes nothing, but lets the compiler place each run in its block.
  const long step = ((at->first + (p & -CHUNK_K)) & -CHUNK_K) + (p & (CHUNK_K - 1));
  return of_b ? run_of_b(at->problem, at->buffer, at->entry, at->line + line, step, depth - p)
              : run_of_a(at->problem, at->buffer, at->entry, at->line + line, step, depth - p);
}

INLINE void prefetch_chunk(const Corner* at, bool of_b, int line, int p) {
  const long start = of_b ? B_UNIT * LOCATE(at->problem->b, at->entry, 0, at->line + line)
                          : A_UNIT * LOCATE(at->problem->a, at->entry, at->line + line, 0);
  const int bytes = of_b ? B_BYTES_256 : A_BYTES_256;
  const __global uchar* from = at->buffer + start + (ulong)(at->first + p) * bytes / 256;
  EACH (i, CEIL_DIV(bytes * CHUNK_K / 256, 64)) PREFETCH(from + 64 * i);
}

// Stores the pieces of a chunk `apart`, as far as `depth` goes. It prefetches a later line.
INLINE void decode_chunk(__local lanes* to, int apart, const Corner* at, bool of_b, int line, int p,
                         int depth) {
  prefetch_chunk(at, of_b, line + (of_b ? WIDTH : BLOCK_M), p);
  p &= -CHUNK_K;
  lanes pieces[PIECES] = {0};
  EACH (i, PIECES) {
    const int own = p + i * PIECE_K;
    if (own >= depth) break;
    pieces[i] = run_along(at, of_b, line, own, depth);
#ifdef UNIT
    const lanes high = own + RUN < depth ? run_along(at, of_b, line, own + RUN, depth) : (lanes)0;
    pieces[i] = as_float16(round_both(pieces[i], high));
#endif
  }
  // After a store, the compiler would read the scales again.
  EACH (i, PIECES) {
    if (p + i * PIECE_K < depth) to[i * apart] = pieces[i];
  }
}

#if A_DECODED
INLINE void decode_a(__local lanes* block, Corner at, int rows, int depth) {
  for (int row = 0; row < CEIL_DIV(rows, ROWS_AT_ONCE) * ROWS_AT_ONCE; ++row) {
    __local lanes* to = block + ROW_OF_A(row, depth);
    if (row < rows) {
      for (int p = 0; p < depth; p += CHUNK_K, to += PIECES * PIECE_OF_A)
        decode_chunk(to, PIECE_OF_A, &at, false, row, p, depth);
    } else {
      for (int p = 0; p < depth; p += PIECE_K, to += PIECE_OF_A) *to = 0;
    }
  }
}
#endif

#if B_DECODED && B_ALONG_K
INLINE void decode_b(__local lanes* block, Corner at, int cols, int depth) {
  for (int v = 0; v * WIDTH < cols; ++v) {
    __local lanes* to = block + VECTOR_OF_B(v, PITCH_OF_B(depth));
    const int lines = min(cols - v * WIDTH, WIDTH);
    for (int p = 0; p < depth; p += CHUNK_K, to += PIECES * WIDTH * B_ABREAST) {
#pragma nounroll
      for (int line = 0; line < lines; ++line)
        decode_chunk(to + line * B_ABREAST, WIDTH * B_ABREAST, &at, true, v * WIDTH + line, p,
                     depth);
#pragma nounroll
      for (int i = 0; i < PIECES && p + i * PIECE_K < depth; ++i) {
        __local lanes* own = to + i * WIDTH * B_ABREAST;
        for (int line = lines; line < WIDTH; ++line) own[line * B_ABREAST] = 0;
        lanes square[WIDTH];
        EACH (q, WIDTH) square[q] = own[q * B_ABREAST];
        transpose(square);
        EACH (q, WIDTH) own[q * B_ABREAST] = square[q];
      }
    }
  }
}
#elif B_DECODED
INLINE lanes run_across(const Corner* at, int col, int p, int cols, int depth) {
  const View* view = &at->problem->b;
  const long line = LOCATE(*view, at->entry, at->first + p, at->line + col);
  PREFETCH(at->buffer + B_UNIT * (line + 8 * view->row_stride));
  if (p >= depth) return 0;
  return JOIN(decode_, B_FORMAT)(at->buffer, line, view->col_stride, 0, 0, cols - col, false);
}

INLINE void decode_b(__local lanes* block, Corner at, int cols, int depth) {
  for (int p = 0; p < CEIL_DIV(depth, PIECE_K) * PIECE_K; p += STEPS_IN_LANE, block += B_ABREAST) {
    for (uint v = 0; v * WIDTH < cols; ++v) {
      lanes step = run_across(&at, v * WIDTH, p, cols, depth);
#ifdef UNIT
      const lanes next = run_across(&at, v * WIDTH, p + 1, cols, depth);
      step =
          as_float16(convert_uint16(narrow_bf16(step)) | convert_uint16(narrow_bf16(next)) << 16);
#endif
      block[VECTOR_OF_B(v, PITCH_OF_B(depth))] = step;
    }
  }
}
#endif
