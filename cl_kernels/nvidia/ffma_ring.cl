// The ring of stages in local memory through which A and B pass. A stage holds TILE_K steps of k as
// [k][outer]. So an operand that lies along k is turned on its way, by copies of single elements,
// unless it is kept as [outer][k].
//
// A stage is filled in as many parts as it has chunks, each some whole lines of global memory. That
// spreads the copies over the main loop, and several copies share each address.

#define ITEMS ((TILE_M / ITEM_M) * (TILE_N / ITEM_N))
#define CHUNKS (TILE_K / CHUNK)

// In bytes. A run of padding, after each step of k or each run of lines, parts the banks.
INLINE int place_in_stage(bool kept, int tile, int outer, int p) {
  return 4 * (kept ? outer * TILE_K + (outer & -RUN) + p : p * (tile + RUN) + outer);
}

#define OPERAND_IN_STAGE(kept, tile) (4 * ((tile)*TILE_K + ((kept) ? (tile) : TILE_K * RUN)))
#define B_IN_STAGE OPERAND_IN_STAGE(A_KEPT, TILE_M)  // where it starts
#define STAGE_BYTES (B_IN_STAGE + OPERAND_IN_STAGE(B_KEPT, TILE_N))

INLINE int common_power_of_2(int x, int y) { return (x | y) & -(x | y); }

// A work-item's share of an operand's copies, each of which moves a piece of a line.
typedef struct {
  bool along_k, kept;
  int tile;
  int piece, length, lines;  // the elements of a piece and of a line, and the lines of a part
  int along, down;           // how the work-items are spread over a line, and over the lines
  int line, first;           // the item's first piece
  long line_stride;
  uint start;  // its place in the first stage
  int outers;  // those inside the matrix, from its own on
  // The same for the next part.
  const __global real* from;
  uint to;
  int outers_left;
} Copier;

// The first stage starts `lead` steps before k does.
INLINE Copier copier_of(Side side, bool kept, int tile, uint stage, int lead) {
  Copier x;
  x.along_k = side.along_k, x.kept = kept, x.tile = tile;
  x.piece = side.aligned && (kept || !side.along_k) ? RUN : 1;
  x.length = side.along_k ? TILE_K : tile;
  x.lines = (side.along_k ? tile : TILE_K) / CHUNKS;
  // An item takes as few lines as it can. But eight elements fill a sector, and share no bank.
  const int to_each_line = max(ITEMS / common_power_of_2(x.lines, ITEMS), 8);
  x.along = common_power_of_2(x.length / x.piece, common_power_of_2(to_each_line, ITEMS));
  x.down = ITEMS / x.along;

  const uint id = get_local_id(0);
  x.line = id / x.along, x.first = id % x.along * x.piece;
  const int outer = side.along_k ? x.line : x.first, p = side.along_k ? x.first : x.line;
  x.line_stride = side.along_k ? side.outer_stride : side.k_stride;
  x.from = side.from + x.line * x.line_stride + x.first - lead * (side.along_k ? 1 : x.line_stride);
  x.to = x.start = stage + place_in_stage(kept, tile, outer, p);
  x.outers_left = x.outers = side.outers - outer;
  return x;
}

// Starts to fill the next part. What lies outside the matrix, or in its first `lead` steps, is 0.
INLINE void copy_part(Copier* x, int lead) {
  // All tiles may share a narrow operand, and would then queue for its few lines in level 2.
  const bool is_cached = x->tile <= 32 && !x->kept;
  EACH (pass, (x->lines + x->down - 1) / x->down) {
    const int line = pass * x->down;
    if (line + x->down > x->lines && line + x->line >= x->lines) continue;
    EACH (turn, x->length / (x->along * x->piece)) {
      const int first = turn * x->along * x->piece;
      const int outer = x->along_k ? line : first, p = x->along_k ? first : line;
      const bool is_early = lead > 0 && p + (x->along_k ? x->first : x->line) < lead;
      copy_or_clear(x->to + place_in_stage(x->kept, x->tile, outer, p),
                    x->from + line * x->line_stride + first, 4 * x->piece, is_cached, outer,
                    is_early ? 0 : x->outers_left);
    }
  }
  const int outers = x->along_k ? x->lines : 0;
  x->from += x->lines * x->line_stride;
  x->to += place_in_stage(x->kept, x->tile, outers, x->lines - outers);
  x->outers_left -= outers;
}

// Has the next TILE_K steps go to the stage at `offset`. If k has no more, nothing will be read.
INLINE void turn_to_stage(Copier* x, int offset, bool has_more) {
  if (x->along_k) x->from += TILE_K - x->tile * x->line_stride;
  x->to = x->start + offset;
  x->outers_left = has_more ? x->outers : 0;
}

INLINE void close_stage(Copier* a, Copier* b, int next_offset, bool has_more) {
  close_copy_group();
  turn_to_stage(a, next_offset, has_more);
  turn_to_stage(b, next_offset, has_more);
}

// Starts what the main loop would have, had it come round to chunk `lead / CHUNK` of the first of
// the job's `stages`.
INLINE void fill_ring(Copier* a, Copier* b, int stages, int lead) {
  EACH (stage, STAGES) {
    const int parts = stage >= stages ? 0 : stage < STAGES - 1 ? CHUNKS : lead / CHUNK;
#pragma unroll 1
    for (int part = 0; part < parts; ++part) {
      copy_part(a, stage > 0 ? 0 : lead - (a->along_k ? 0 : part * CHUNK));
      copy_part(b, stage > 0 ? 0 : lead - (b->along_k ? 0 : part * CHUNK));
    }
    if (stage < STAGES - 1) close_stage(a, b, (stage + 1) * STAGE_BYTES, stage + 1 < stages);
  }
}
