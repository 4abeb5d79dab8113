// Moves a step of an operand from global memory into a local tile, and from there to a warp.
// All sizes are powers of two.

#define ITEMS (32 * (TILE_M / WARP_M) * (TILE_N / WARP_N))

// Only 16-bit matrices can be transposed on their way to registers. f64 is read one by one.
INLINE bool tile_along_k(Form form) { return OPERAND_BYTES == 2 || DOUBLE ? form.along_k : true; }

// A tile keeps its operand's orientation, cut into panels of at most 128 bytes across.
INLINE uint offset_of(Form form, uint outer, uint p) {
  if (tile_along_k(form)) return (outer * DEPTH + p) * ELEMENT_BYTES;
  const uint across = min(form.tile, 128 / ELEMENT_BYTES);
  return ((outer / across * DEPTH + p) * across + outer % across) * ELEMENT_BYTES;
}

// Shuffles the 16-byte pieces in each 128 bytes, so that the lanes which read together meet no bank
// twice.
INLINE uint swizzled(uint offset) {
  return offset ^ (DOUBLE ? (offset >> 7 & 1) * 0x60 ^ (offset >> 2 & 0x40) : offset >> 3 & 0x70);
}

// swizzled(own + fixed), given swizzled(own), where the two have no bit in common. In this form
// most of a constant `fixed` becomes the instruction's immediate.
INLINE uint moved(uint own_swizzled, uint fixed) {
  return (own_swizzled ^ (swizzled(fixed) & 0x70)) + (fixed & ~0x70);
}

typedef struct {
  Source source;  // from the tile's first element of the next step on
  int depth_left;
} Loader;

INLINE Loader make_loader(Form form, const Problem* problem, const __global uchar* buffer,
                          Job job) {
  Loader loader = {source_of(form, problem, buffer), depth_of(job.depth)};
  Source* source = &loader.source;
  source->first += job.entry * source->batch_stride +
                   first_outer(form, job) * source->outer_stride +
                   depth_of(job.first) * source->k_stride;
  source->outers -= first_outer(form, job);
  return loader;
}

// Each work-item copies 16 bytes from the same place in every so many lines.
INLINE void copy_pitched(Form form, const Loader* loader, uint stage, bool whole) {
  const Source* source = &loader->source;
  const int run = 16 / ELEMENT_BYTES, runs = (form.along_k ? DEPTH : form.tile) / run;
  const int along = (int)get_local_id(0) % runs * run, line = (int)get_local_id(0) / runs;
  const int outer = form.along_k ? line : along, p = form.along_k ? along : line;
  const int length = form.along_k ? loader->depth_left : source->outers;
  const int lines = form.along_k ? source->outers : loader->depth_left;
  const long pitch = form.along_k ? source->outer_stride : source->k_stride;
  const uint own = swizzled(offset_of(form, outer, p));
  EACH (term, TERMS)
    EACH (i, form.tile * DEPTH / run / ITEMS) {
      const int skip = i * (ITEMS / runs);
      const uint to =
          stage + place_in_stage(form, term) +
          moved(own, form.along_k ? offset_of(form, skip, 0) : offset_of(form, 0, skip));
      const __global uchar* from = source->first + (line * pitch + along * ELEMENT_BYTES) +
                                   (term * source->term_stride + skip * pitch);
      if (whole) {
        copy_16(to, from);
      } else {
        copy_up_to_16(to, from,
                      line + skip < lines ? clamp(length - along, 0, run) * ELEMENT_BYTES : 0);
      }
    }
}

INLINE void copy_one_by_one(Form form, const Loader* loader, __local uchar* stage) {
  const Source* source = &loader->source;
#pragma unroll 8
  for (int turn = 0; turn < form.tile * DEPTH / ITEMS; ++turn) {
    const uint i = turn * ITEMS + get_local_id(0);
    const int outer = form.along_k ? i / DEPTH : i % form.tile;
    const int p = form.along_k ? i % DEPTH : i / form.tile;
    const __global uchar* from =
        source->first + outer * source->outer_stride + p * source->k_stride;
    __local uchar* to = stage + place_in_stage(form, 0) + swizzled(offset_of(form, outer, p));
    const bool inside = outer < source->outers && p < loader->depth_left;
#if OPERAND_BYTES >= 4
    EACH (part, ELEMENT_PARTS)
      copy_real(address_of(to) + part * OPERAND_BYTES, from + part * OPERAND_BYTES, inside);
#else
    *(__local input_t*)to = inside ? *(const __global input_t*)from : 0;
#endif
  }
}

// Starts on the next step. Unless it lies `whole` inside the matrix, what lies outside becomes 0.
INLINE void fetch(Form form, Loader* loader, __local uchar* stage, bool whole) {
  if (form.pitched) {
    copy_pitched(form, loader, address_of(stage), whole);
  } else {
    copy_one_by_one(form, loader, stage);
  }
  loader->source.first += DEPTH * loader->source.k_stride;
  loader->depth_left -= DEPTH;
}

// A fragment is 16 outer positions of a slice, as four quarters. B's are in another order than A's,
// so that each half serves one instruction.
INLINE int outer_of_quarter(Form form, int quarter) {
  return 8 * (form.is_b ? quarter / 2 : quarter % 2);
}
INLINE int p_of_quarter(Form form, int quarter) {
  return SLICE / 2 * (form.is_b ? quarter % 2 : quarter / 2);
}

// Positions count reals here. A complex product is a real one in which each element of B stands for
// a 2 x 2 block: (x, y) above (-y, x).
INLINE uint offset_of_real(Form form, uint outer, uint p) {
  if (ELEMENT_PARTS == 1) return offset_of(form, outer, p);
  return offset_of(form, form.is_b ? outer / 2 : outer, p / 2) +
         ((form.is_b ? outer ^ p : p) & 1) * 8;
}

// Where this lane reads the first fragment of a warp whose share starts at `outer`.
INLINE uint lane_offset(Form form, int outer) {
  const int lane = lane_id(), quarter = lane / 8;
  if (DOUBLE) return swizzled(offset_of_real(form, outer + lane / 4, lane % 4));
  return swizzled(
      offset_of(form, outer + outer_of_quarter(form, quarter) + (tile_along_k(form) ? lane % 8 : 0),
                p_of_quarter(form, quarter) + (tile_along_k(form) ? 0 : lane % 8)));
}

// The sign bit that this lane's reals of B take in their 2 x 2 blocks, with both conjugations.
INLINE uint sign_of_b(const Problem* problem) {
  const bool lower = lane_id() % 2, right = lane_id() / 4 % 2;
  const bool negative = (lower && !right) ^ (lower && problem->a.conjugate) ^
                        (lower != right && problem->b.conjugate);
  return ELEMENT_PARTS == 2 && negative ? 0x80000000 : 0;
}

INLINE void read_fragment(Form form, word* to, uint tile, uint own, int outer, int p, uint sign) {
#if DOUBLE
  EACH (quarter, 4) {
    const uint fixed = offset_of_real(form, outer + outer_of_quarter(form, quarter),
                                      p + p_of_quarter(form, quarter));
    to[quarter] = as_double(load_8_bytes(tile + moved(own, fixed)) ^ (ulong)sign << 32);
  }
#else
  load_matrices(to, tile + moved(own, offset_of(form, outer, p)), !tile_along_k(form));
  if (OPERAND_BYTES == 4)
    EACH (quarter, 4) to[quarter] = round_to_tf32(to[quarter]);
#endif
}
