// A tile whose sums are in vector registers, from where they were left to where they go.

#if SPLIT_K
// The span's partial sums take the place of C between blocks of k.
INLINE void deliver_tile(const Destination* to, const Tile* tile, lanes sums[MICRO_M][VECTORS]) {
  EACH_SUM (r, v) {
    if (r >= tile->rows || v * RUN >= tile->cols) continue;
    __global lanes* partial = partial_sums_at(to, tile->row + r, tile->col);
    partial[v] = CARRY_M || tile->first ? sums[r][v] : partial[v] + sums[r][v];
  }
}
#else
INLINE void deliver_tile(const Epilogue* epilogue, const Tile* tile, lanes sums[MICRO_M][VECTORS]) {
  const bool whole =
      tile->rows >= MICRO_M && tile->cols >= MICRO_N && epilogue->c_col_stride == PARTS;
  const bool needs_place = HAS_SCALES | (tile->last & (HAS_BIAS | HAS_ACTIVATION | HAS_BESIDE));
  if (whole && !needs_place) {
    Epilogue dense = *epilogue;
    dense.c = c_at(epilogue, tile->row, tile->col);
    dense.c_col_stride = PARTS;
    // The branches are alike, but the compiler strips the first, the usual one, of all tests.
    if (dense.beta.re != 0 && is_real(dense.alpha) && is_real(dense.beta)) {
      EACH_SUM (r, v) sums[r][v] = finish_run(&dense, r, v * RUN, RUN, sums[r][v], false);
    } else {
      EACH_SUM (r, v) sums[r][v] = finish_run(&dense, r, v * RUN, RUN, sums[r][v], false);
    }
    // Stores go last: rows a multiple of 4 KiB apart look alike to the store buffer, and stall
    // loads.
    EACH_SUM (r, v) store_run(&dense, r, v * RUN, RUN, sums[r][v]);
    return;
  }
  // Indexing `sums` by a variable would keep it out of registers everywhere.
  lanes spilled[MICRO_M][VECTORS];
  EACH_SUM (r, v) spilled[r][v] = sums[r][v];
  write_runs(epilogue, tile, spilled);
}
#endif

INLINE void compute_tile(const Tile* tile, const Destination* to) {
#if !SPLIT_K
  if (!CARRY_M || tile->last) prefetch_tile(to, tile->row, tile->col);
#endif
  if (CARRY_M && !(tile->first && tile->last))
    EACH_SUM (r, v) PREFETCH(&tile->carry[r * VECTORS + v]);
  lanes sums[MICRO_M][VECTORS];
  multiply(sums, tile);
  if (CARRY_M && !tile->first)
    EACH_SUM (r, v) sums[r][v] += tile->carry[r * VECTORS + v];
  if (CARRY_M && !tile->last) {
    EACH_SUM (r, v) tile->carry[r * VECTORS + v] = sums[r][v];
  } else {
    deliver_tile(to, tile, sums);
  }
}
