// The order in which a GPU's work-groups take the tiles of C: back and forth along bands of rows,
// so that those in flight, and the next, share what is in the level-2 cache.
//
// BAND  the rows of tiles in a band

typedef struct {
  uint span, entry;
  long row, col;
  int rows, cols;  // those inside C
} Tile;

INLINE uint tiles_along(long extent, int tile) { return (extent + tile - 1) / tile; }

// A tile counts once for each span of k.
INLINE uint tiles_of(const Problem* problem, int height, int width) {
  return tiles_along(problem->m, height) * tiles_along(problem->n, width) * (uint)problem->batch *
         (SPLIT_K ? (uint)problem->spans : 1);
}

INLINE Tile tile_at(const Problem* problem, uint index, int height, int width) {
  const uint down = tiles_along(problem->m, height), across = tiles_along(problem->n, width);
  const uint in_entry = index % (down * across);
  const uint band = in_entry / (BAND * across) * BAND, in_band = in_entry % (BAND * across);
  const uint band_height = min(down - band, (uint)BAND), along_band = in_band / band_height;
  Tile tile;
  tile.span = SPLIT_K ? index / (down * across) / (uint)problem->batch : 0;
  tile.entry = index / (down * across) - tile.span * (uint)problem->batch;
  tile.row = (long)(band + in_band % band_height) * height;
  tile.col = (long)(band / BAND % 2 == 0 ? along_band : across - 1 - along_band) * width;
  tile.rows = up_to(height, problem->m - tile.row);
  tile.cols = up_to(width, problem->n - tile.col);
  return tile;
}

#ifdef TEAMS
// A work-group has TEAMS teams, along axis 1, and each takes a tile of its own. A team that is left
// over must still meet the barriers. It works on the last tile, as if that had no rows.
INLINE int team_id(void) { return TEAMS > 1 ? get_local_id(1) : 0; }

INLINE Tile team_tile(const Problem* problem, int height, int width) {
  const uint index = get_group_id(0) * TEAMS + team_id();
  if (TEAMS == 1) return tile_at(problem, index, height, width);
  const uint last = tiles_of(problem, height, width) - 1;
  Tile tile = tile_at(problem, min(index, last), height, width);
  if (index > last) tile.rows = 0;
  return tile;
}
#endif
