// Moves TILE_K steps of an operand from global memory, through registers, into a local tile.
// A and B are treated alike: `outer` is A's row and B's column. A local tile is [k][outer].
//
// Each work-item keeps one outer position, so that one pointer serves all its loads. Past the edge
// of the matrix it reads from inside instead, and the sums that this spoils are never written.

#define ITEMS ((TILE_M / ITEM_M) * (TILE_N / ITEM_N))

// What is known of an operand at compile time. `aligned`: it consists of whole, aligned runs.
typedef struct {
  int tile;
  bool along_k, aligned;
} Form;

#define PITCH(tile) ((tile)*PARTS + WIDTH)    // padded against bank conflicts
#define SPACING(tile) (ITEMS * RUN / (tile))  // the steps of k between an item's loads
#define LOADS(tile) (TILE_K / SPACING(tile))

typedef struct {
  const __global input_t* from;
  long outer_stride, k_stride;
  int outer, p;  // the item's first element in the tile
  int inside;    // how many outer positions, from its own on, the matrix has
  bool conjugate;
} Loader;

// `from` is the tile's first element, and `left` the outer positions from there to the edge.
INLINE Loader make_loader(Form form, const __global input_t* from, long outer_stride, long k_stride,
                          int left, bool conjugate) {
  const int id = get_local_id(0);
  Loader loader;
  if (form.along_k) {
    loader.outer = id / (ITEMS / form.tile);
    loader.p = id % (ITEMS / form.tile) * RUN;
  } else {
    loader.outer = id % (form.tile / RUN) * RUN;
    loader.p = id / (form.tile / RUN);
  }
  const int outer = loader.outer < left ? loader.outer : 0;
  loader.outer_stride = form.aligned && !form.along_k ? PARTS : outer_stride;
  loader.k_stride = form.aligned && form.along_k ? PARTS : k_stride;
  loader.from = from + outer * loader.outer_stride + loader.p * loader.k_stride;
  loader.inside = left - outer;
  loader.conjugate = conjugate;
  return loader;
}

// Reads the next `depth` steps of k. With `partial` there may be fewer than TILE_K: the rest are 0.
INLINE void fetch(Form form, Loader* loader, input_lanes* runs, bool partial, int depth) {
  EACH (i, LOADS(form.tile)) {
    const __global input_t* from = loader->from + i * SPACING(form.tile) * loader->k_stride;
    const int steps = partial ? depth - loader->p - i * SPACING(form.tile) : RUN;
    if (steps <= 0) {
      runs[i] = 0;
    } else if (form.aligned) {
      runs[i] = *(const __global input_lanes*)from;
    } else if (form.along_k) {
      runs[i] = read_input(from, loader->k_stride, steps);
    } else {
      runs[i] = read_input(from, loader->outer_stride, loader->inside);
    }
  }
  loader->from += depth * loader->k_stride;
}

INLINE void stash(Form form, const Loader* loader, const input_lanes* runs, __local real* tile) {
  EACH (i, LOADS(form.tile)) {
    const int p = loader->p + i * SPACING(form.tile);
    __local real* to = tile + p * PITCH(form.tile) + loader->outer * PARTS;
    const lanes run = conjugate_if(loader->conjugate, widen_input(runs[i]));
    if (form.along_k) {
      real reals[WIDTH];
      WIDE(vstore)(run, 0, reals);
      EACH (j, WIDTH) to[j / PARTS * PITCH(form.tile) + j % PARTS] = reals[j];
    } else {
      *(__local lanes*)to = run;
    }
  }
}
