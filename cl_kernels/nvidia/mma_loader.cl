// Moves a step of an operand from global memory into a local tile, and from there to a warp.
// All sizes are powers of two.
//
// A_WHOLE_RUNS, B_WHOLE_RUNS  whether no line of a pitched operand ends inside 16 bytes

#define ITEMS (32 * (TILE_M / WARP_M) * (TILE_N / WARP_N))

// Only 16-bit matrices can be transposed on their way to registers. f64 is read one by one.
INLINE bool tile_along_k(Form form) { return OPERAND_BYTES == 2 || DOUBLE ? form.along_k : true; }

// A tile keeps its operand's orientation, cut into panels of at most 128 bytes across. Along k, the
// panels are 8 lines high.
INLINE uint offset_of(Form form, uint outer, uint p) {
  const uint width = min(tile_along_k(form) ? DEPTH : form.tile, 128 / ELEMENT_BYTES);
  if (!tile_along_k(form))
    return ((outer / width * DEPTH + p) * width + outer % width) * ELEMENT_BYTES;
  return (outer / 8 * 8 * DEPTH + (p / width * 8 + outer % 8) * width + p % width) * ELEMENT_BYTES;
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
  source->outers = form.is_b ? job.cols * PARTS / ELEMENT_PARTS : job.rows;
  return loader;
}

typedef struct {
  int outer, p;
} Place;

// A step's elements, counted as they lie in memory.
INLINE Place place_of(Form form, uint element) {
  return form.along_k ? (Place){element / DEPTH, element % DEPTH}
                      : (Place){element % form.tile, element / form.tile};
}

// Starts to copy the run at `from`, from where the line has `length` elements if it is `inside`.
INLINE void copy_run(Form form, bool wanted, uint to, const __global uchar* from, bool inside,
                     int length) {
  const bool is_whole = form.is_b ? B_WHOLE_RUNS : A_WHOLE_RUNS;
  if (form.pitched) {
    const int bytes = is_whole ? 16 : min(length, 16 / ELEMENT_BYTES) * ELEMENT_BYTES;
    copy_up_to_16_if(wanted, to, from, inside ? bytes : 0);
  } else {
    EACH (part, ELEMENT_PARTS)
      copy_real_if(wanted, to + part * OPERAND_BYTES, from + part * OPERAND_BYTES, inside);
  }
}

// Each work-item copies a run from the same place in every so many lines: 16 bytes, or one element
// if the operand is not pitched.
INLINE void copy_ahead(Form form, const Loader* loader, uint stage, int used, bool whole) {
  const Source* source = &loader->source;
  const int run = form.pitched ? 16 / ELEMENT_BYTES : 1, runs = form.tile * DEPTH / run;
  const Place own = place_of(form, get_local_id(0) * run);
  const uint own_offset = swizzled(offset_of(form, own.outer, own.p));
  const int outers = source->outers - own.outer, depth = loader->depth_left - own.p;
  const bool wanted =
      (whole | (loader->depth_left > 0)) & ((runs >= ITEMS) | (get_local_id(0) < runs));
  EACH (term, TERMS) {
    const __global uchar* from = source->first + term * source->term_stride +
                                 (own.outer * source->outer_stride + own.p * source->k_stride);
    EACH (turn, max(runs / ITEMS, 1)) {
      const Place skip = place_of(form, turn * ITEMS * run);
      if (skip.outer < used) {
        const uint to = stage + place_in_stage(form, term) +
                        moved(own_offset, offset_of(form, skip.outer, skip.p));
        if (whole && form.pitched) {
          if (wanted) copy_16(to, from);
        } else {
          copy_run(form, wanted, to, from, whole | ((skip.outer < outers) & (skip.p < depth)),
                   form.along_k ? depth - skip.p : outers - skip.outer);
        }
      }
      const Place next = place_of(form, (turn + 1) * ITEMS * run);
      from = further_by(from, (next.outer - skip.outer) * source->outer_stride +
                                  (next.p - skip.p) * source->k_stride);
    }
  }
}

INLINE void copy_through_registers(Form form, const Loader* loader, __local uchar* stage) {
  const Source* source = &loader->source;
#pragma unroll 8
  for (int turn = 0; turn < form.tile * DEPTH / ITEMS; ++turn) {
    const Place at = place_of(form, turn * ITEMS + get_local_id(0));
    const __global uchar* from =
        source->first + at.outer * source->outer_stride + at.p * source->k_stride;
    __local uchar* to = stage + place_in_stage(form, 0) + swizzled(offset_of(form, at.outer, at.p));
    const bool inside = at.outer < source->outers && at.p < loader->depth_left;
    *(__local input_t*)to = inside ? *(const __global input_t*)from : 0;
  }
}

// No copy takes less than 4 bytes.
INLINE bool is_copied_ahead(Form form) { return form.pitched | (OPERAND_BYTES >= 4); }

// Starts on the next step's first `used` outer positions. Unless it lies `whole` inside the job,
// what lies outside becomes 0.
INLINE void fetch(Form form, Loader* loader, __local uchar* stage, int used, bool whole) {
  if (is_copied_ahead(form)) {
    copy_ahead(form, loader, address_of(stage), used, whole);
  } else {
    copy_through_registers(form, loader, stage);
  }
  loader->source.first += DEPTH * loader->source.k_stride;
  loader->depth_left -= DEPTH;
}

// A fragment is 16 outer positions of a slice, as four quarters. B's are in another order than A's,
// so that each half serves one instruction.
INLINE int outer_of_quarter(Form form, int quarter) {
  return form.is_b ? quarter / 2 * BLOCK_SPACING : quarter % 2 * 8;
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
