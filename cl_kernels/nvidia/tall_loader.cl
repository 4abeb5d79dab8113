// Moves a step of an operand from global memory into a local tile, and from there to a warp. A tile
// keeps its operand's orientation. Its lines are padded, so that the lanes which read together meet
// no bank twice, whatever their length.

#define PADDING (DOUBLE ? 32 : 16)
#define LINE_BYTES(outers, along_k) (((along_k) ? TILE_K : (outers)) * OPERAND_BYTES)
#define LINES(outers, along_k) ((along_k) ? (outers) : TILE_K)
#define TILE_BYTES(outers, along_k) \
  (LINES(outers, along_k) * (LINE_BYTES(outers, along_k) + PADDING))

INLINE uint offset_of(Form form, int outer, int p) {
  const int pitch = LINE_BYTES(form.tile, form.along_k) + PADDING;
  return form.along_k ? outer * pitch + p * OPERAND_BYTES : p * pitch + outer * OPERAND_BYTES;
}

// How many work-items share a line, each with 16 bytes. As a power of two it gives them an even
// number of lines at a time, which fill whole sectors of memory if they have no gaps.
INLINE int items_across(int bytes) {
  return 2 << ((bytes > 32) + (bytes > 64) + (bytes > 128) + (bytes > 256) + (bytes > 512));
}

// Starts to copy the tile at (outer, p), as one of so many `items`. Zeros stand for what is past
// the end of k. Lines past the edge of C keep what they hold, since their sums are never stored.
INLINE void copy_tile(Form form, uint tile, const Source* source, int outer, int p, int depth,
                      int item, int items) {
  const int line_bytes = LINE_BYTES(form.tile, form.along_k),
            lines = LINES(form.tile, form.along_k);
  const int run = 16 / OPERAND_BYTES, across = items_across(line_bytes), at_once = items / across;
  const int along = (uint)item % across * run, line = (uint)item / across;
  if (along * OPERAND_BYTES >= line_bytes) return;
  const int own_outer = form.along_k ? line : along, own_p = form.along_k ? along : line;
  const int outers_left = source->outers - outer - own_outer, depth_left = depth - p - own_p;
  const int bytes = clamp(form.along_k ? depth_left : outers_left, 0, run) * OPERAND_BYTES;
  const int lines_left = form.along_k ? outers_left : depth_left;
  const long pitch = form.along_k ? source->outer_stride : source->k_stride;
  const __global uchar* from =
      source->first + (outer + own_outer) * source->outer_stride + (p + own_p) * source->k_stride;
  const uint to = tile + offset_of(form, own_outer, own_p);
  EACH (i, (lines + at_once - 1) / at_once) {
    const int skip = i * at_once;
    const bool inside = skip < lines_left;
    if ((skip + at_once <= lines || skip + line < lines) && (inside || !form.along_k))
      copy_up_to_16(to + skip * (line_bytes + PADDING), from, inside || form.along_k ? bytes : 0);
    from += at_once * pitch;
  }
}

// A fragment is 16 outer positions of a slice, as four quarters. B's are in another order than A's,
// so that each half serves one instruction.
INLINE uint offset_of_quarter(Form form, int quarter) {
  return offset_of(form, 8 * (form.is_b ? quarter / 2 : quarter % 2),
                   SLICE / 2 * (form.is_b ? quarter % 2 : quarter / 2));
}

// Where this lane reads in a fragment.
INLINE uint lane_offset(Form form) {
  const uint lane = lane_id();
  if (DOUBLE) return offset_of(form, lane / 4, lane % 4);
  return offset_of_quarter(form, lane / 8) +
         (form.along_k ? offset_of(form, lane % 8, 0) : offset_of(form, 0, lane % 8));
}

INLINE void read_fragment(Form form, word* to, uint own) {
#if DOUBLE
  EACH (quarter, 4) to[quarter] = as_double(load_8_bytes(own + offset_of_quarter(form, quarter)));
#else
  load_matrices(to, own, !form.along_k);
  if (OPERAND_BYTES == 4)
    EACH (quarter, 4) to[quarter] = round_to_tf32(to[quarter]);
#endif
}
