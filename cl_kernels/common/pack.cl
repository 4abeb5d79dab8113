// Copies A, B or both into scratch memory, from any strides: conjugated if need be, and in lines
// that start on 16 bytes and are padded with zeros to end so. A work-item takes a chunk from the
// same place in a few lines. If the copy lies the other way, it transposes those in its registers.
//
// PACK_A, PACK_B                  whether to copy the operand
// PACK_A_TURNED, PACK_B_TURNED    whether its lines become the copy's columns
// PACK_A_PITCHED, PACK_B_PITCHED  whether they are contiguous, and start on 16 bytes
// PACK_ITEMS                      the size of a work-group
// PACK_WIDTH, PACK_WORDS          the reals in a chunk, and its 32-bit words: 2 or 4
// PACK_LINES, PACK_TURNED_LINES   the lines that an item takes; the second is no less
// PACK_ABREAST                    the items whose chunks follow each other in a turned copy
// PACK_TERMS                      3 splits f32 into bf16 terms, one matrix after another; else 1
// PACK_AS_REALS                   whether each row of x + iy in B's copy becomes a row of (x, -y)
//                                 and a row of (y, x)

// The rows of `from` are its lines.
typedef struct {
  long lines, length, batch;
  View from, to;
  long chunks, bands;  // the items along a line, and how many times the lines are shared out
} PackJob;

typedef struct {
  PackJob a, b;
  long groups_for_a;  // the rest are for B
  View list;
  long exponents;  // as in Problem
} Packing;

#define PACK_CHUNK JOIN(JOIN(STORED_, INPUT), PACK_WIDTH)
#define PACK_RUN (PACK_WIDTH / PARTS)
#define PACK_BITS JOIN(uint, PACK_WORDS)
typedef PACK_CHUNK PackChunk;
typedef PACK_BITS
    PackBits;  // a chunk that waits: compilers give each short element a whole register

// ---- Reading ----

INLINE PackBits gather_chunk(const __global input_t* from, long step, int count) {
  PackChunk chunk = 0;
  UNROLL(i, PACK_WIDTH, {
    if (i / PARTS < count) chunk[i] = from[i / PARTS * step + i % PARTS];
  });
  return JOIN(as_, PACK_BITS)(chunk);
}

// Cuts a chunk out of the two aligned ones that it lies in.
INLINE PackBits shifted_chunk(const __global input_t* from) {
  const uint shift = (size_t)from % sizeof(PackBits);
  const __global PackBits* aligned =
      ALIGNED(const __global, PackBits, (const __global uchar*)from - shift);
  const PackBits low = aligned[0], high = aligned[1];
  uint words[2 * PACK_WORDS];
  UNROLL(i, PACK_WORDS, (words[i] = low[i], words[PACK_WORDS + i] = high[i]));
  UNROLL(i, 2 * PACK_WORDS - 2, words[i] = shift & 8 ? words[i + 2] : words[i]);
  const uint bytes = shift % 8 / sizeof(input_t) * sizeof(input_t);
  UNROLL(i, PACK_WORDS + 1, words[i] = bytes & 4 ? words[i + 1] : words[i]);
  PackBits chunk = 0;
  UNROLL(i, PACK_WORDS, chunk[i] = upsample(words[i + 1], words[i]) >> bytes % 4 * 8);
  return chunk;
}

// ---- Writing ----

#if PACK_TERMS == 1
typedef input_t packed_t;
typedef int Seen;

INLINE void write_terms(__global packed_t* to, long term_stride, PackChunk chunk, Seen* seen) {
  *ALIGNED(__global, PackBits, to) = JOIN(as_, PACK_BITS)(chunk);
}
#else
typedef ushort packed_t;
typedef Exponents Seen;

INLINE void write_terms(__global packed_t* to, long term_stride, float4 rest, Seen* seen) {
  EACH (i, 4) note_exponent(seen, rest[i]);
  EACH (term, PACK_TERMS) {
    ushort4 bits = 0;
    EACH (i, 4) {
      const float leading = leading_term(rest[i]);
      rest[i] -= leading;
      bits[i] = as_uint(leading) >> 16;
    }
    *ALIGNED(__global, uint2, to + term * term_stride) = as_uint2(bits);
  }
}
#endif

INLINE PackChunk conjugated_chunk(PackChunk chunk) {
  UNROLL(i, PACK_WIDTH / 2, chunk[2 * i + 1] = -chunk[2 * i + 1]);
  return chunk;
}

// Unless it lies beyond the padding.
INLINE void write_chunk(const PackJob* copy, bool turned, bool as_reals, __global packed_t* to,
                        long row, long col, PackChunk chunk, Seen* seen) {
  const long rows = turned ? copy->length : copy->lines, cols = turned ? copy->lines : copy->length;
  if (row >= rows || (col & -(long)(16 / sizeof(packed_t) / PARTS)) >= cols) return;
  const long pitch = copy->to.row_stride, row_stride = as_reals ? 2 * pitch : pitch;
  to += row * row_stride + col * PARTS;
  if (PARTS == 2 ? copy->from.conjugate : false) chunk = conjugated_chunk(chunk);
  if (as_reals) {
    PackChunk swapped = 0;
    UNROLL(i, PACK_WIDTH, swapped[i] = chunk[i ^ 1]);
    chunk = conjugated_chunk(chunk);
    write_terms(to + pitch, rows * row_stride, swapped, seen);
  }
  write_terms(to, rows * row_stride, chunk, seen);
}

// ---- A work-item's share ----

INLINE PackChunk column_of(const PackBits* square, int col) {
  LANE_BY_LANE PackChunk column = 0;
  UNROLL(i, PACK_WIDTH,
         column[i] = JOIN(as_, PACK_CHUNK)(square[i / PARTS])[col * PARTS + i % PARTS]);
  return column;
}

// Mesa's compiler must see at once that no index is beyond the array.
#define EACH_LINE_OF(i, lines, statement) UNROLL(i, PACK_TURNED_LINES, if (i < (lines)) statement)

INLINE void copy_share(const PackJob* copy, bool is_b, uint item, const __global input_t* from,
                       const __global ListEntry* list, __global uint* scratch, Seen* seen) {
  const bool turned = is_b ? PACK_B_TURNED : PACK_A_TURNED, as_reals = is_b ? PACK_AS_REALS : false;
  const bool pitched = is_b ? PACK_B_PITCHED : PACK_A_PITCHED;
  const int lines = turned ? PACK_TURNED_LINES : PACK_LINES, abreast = turned ? PACK_ABREAST : 1;
  const uint chunks = copy->chunks, bands = copy->bands;
  const uint band = item / abreast / chunks, entry = band / bands;
  if (entry >= copy->batch) return;
  const long along = (long)(item / abreast - band * chunks) * PACK_RUN;
  const long first = (long)(band - entry * bands) * (abreast * lines) + item % abreast * PACK_RUN;
  // The item's lines come in squares, which take turns with its neighbours'.
#define PACK_LINE(i) ((i) / PACK_RUN * abreast * PACK_RUN + (i) % PACK_RUN)

  // Nothing but the lines is read, so the chunks at their ends go element by element.
  const long pitch = copy->from.row_stride, left = copy->length - along;
  const bool inside = pitched ? left >= PACK_RUN
                              : copy->from.col_stride == PARTS && along > 0 && left >= 2 * PACK_RUN;
  from += LOCATE(copy->from, entry, first, along) + (LISTED ? list[entry].offsets[is_b] : 0);
  PackBits read[PACK_TURNED_LINES];
  if (inside && first + PACK_LINE(lines - 1) < copy->lines) {
    EACH_LINE_OF(i, lines, {
      const __global input_t* at = from + PACK_LINE(i) * pitch;
      read[i] = pitched ? *ALIGNED(const __global, PackBits, at) : shifted_chunk(at);
    });
  } else {
    EACH_LINE_OF(i, lines, {
      const int count = first + PACK_LINE(i) < copy->lines ? up_to(PACK_RUN, left) : 0;
      read[i] = gather_chunk(from + PACK_LINE(i) * pitch, copy->from.col_stride, count);
    });
  }

  __global packed_t* to = (__global packed_t*)scratch + LOCATE(copy->to, entry, 0, 0);
  EACH_LINE_OF(i, lines, {
    const int in_square = i % PACK_RUN;
    write_chunk(
        copy, turned, as_reals, to, turned ? along + in_square : first + i,
        turned ? first + PACK_LINE(i - in_square) : along,
        turned ? column_of(&read[i - in_square], in_square) : JOIN(as_, PACK_CHUNK)(read[i]), seen);
  });
}

__kernel __attribute__((reqd_work_group_size(PACK_ITEMS, 1, 1))) void pack(
    const Packing packing, const __global input_t* restrict a, __global uint* scratch,
    const __global input_t* restrict b, __global uint* same_scratch, const __global uint* bias) {
  const __global ListEntry* list = LISTED ? entry_of(bias, packing.list.offset, 0) : 0;
  const uint id = get_local_id(0), group = get_group_id(0), groups_for_a = packing.groups_for_a;
  const bool is_b = PACK_A + PACK_B == 2 ? group >= groups_for_a : PACK_B;
#if PACK_TERMS == 3
  Seen seen = {0, 0};
#else
  Seen seen = 0;
#endif
  if (is_b) {
    copy_share(&packing.b, true, (group - groups_for_a) * PACK_ITEMS + id, b, list, scratch, &seen);
  } else {
    copy_share(&packing.a, false, group * PACK_ITEMS + id, a, list, scratch, &seen);
  }

#if PACK_TERMS == 3
  __local uint group_seen[2];
  if (id < 2) group_seen[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max(&group_seen[0], seen.largest);
  atomic_max(&group_seen[1], seen.below_255);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 2) atomic_max(&scratch[packing.exponents / 4 + 2 * is_b + id], group_seen[id]);
#endif
}
