// The order in which a GPU's work-groups take the tiles of C: back and forth along bands of rows,
// so that those in flight, and the next, share what is in the level-2 cache.
//
// BAND  the rows of tiles in a band

typedef struct {
  uint entry;
  long row, col;
  int rows, cols;  // those inside C
} Tile;

INLINE uint tiles_along(long extent, int tile) { return (extent + tile - 1) / tile; }

INLINE Tile tile_at(const Problem* problem, uint index, int height, int width) {
  const uint down = tiles_along(problem->m, height), across = tiles_along(problem->n, width);
  const uint in_entry = index % (down * across);
  const uint band = in_entry / (BAND * across) * BAND, in_band = in_entry % (BAND * across);
  const uint band_height = min(down - band, (uint)BAND), along_band = in_band / band_height;
  Tile tile;
  tile.entry = index / (down * across);
  tile.row = (long)(band + in_band % band_height) * height;
  tile.col = (long)(band / BAND % 2 == 0 ? along_band : across - 1 - along_band) * width;
  tile.rows = up_to(height, problem->m - tile.row);
  tile.cols = up_to(width, problem->n - tile.col);
  return tile;
}
