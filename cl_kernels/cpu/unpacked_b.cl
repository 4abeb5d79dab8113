// How unpacked.cl comes by B. A block of it is cut into panels of up to VECTORS vectors, which are
// read where they lie, or from a copy in local memory. In a copy, a complex element becomes the
// 2 x 2 matrix (re im; -im re), so that A counts as real.
//
// MICRO_M, MICRO_N      the tile of C that lives in registers
// BLOCK_N, BLOCK_K      the largest block of B
// COPY_B                whether there is a copy
// A_ALONG_K, B_ALONG_K  whether the operand is nearest to contiguous in k
// CONTIGUOUS            whether A, B and C all are contiguous in their nearer direction

#define VECTORS (MICRO_N / RUN)
#define NEAR(stride) (CONTIGUOUS ? PARTS : (stride))

INLINE int vectors_in(int elements) { return (uint)(elements + RUN - 1) / RUN; }

// How many vectors the next panel has, when `cols` are left. A lone one at the end would take a
// load for each multiply-add, so it gets company.
INLINE int panel_vectors(int cols) {
  if (VECTORS == 1) return 1;
  const int left = vectors_in(cols);
  return left == VECTORS + 1 ? max(VECTORS - 1, 2) : min(left, VECTORS);
}

// Room for a copy, and the block that it holds.
typedef struct {
  __local lanes* panels;
  const __global input_t* from;
  int cols, depth;
} Copy;

#if COPY_B
typedef const __local lanes* Panel;

#ifdef UNIT
// Each vector of a panel is a group of squares.
#define GROUP GROUP_PITCH(BLOCK_K)

INLINE long panel_step(const View* view) { return 1; }
INLINE long panel_size(int vectors, int depth) { return vectors * GROUP; }

INLINE void copy_block(__local lanes* block, const __global input_t* b, const View* view, int cols,
                       int depth, bool conjugate) {
  const Lines columns = {b, B_ALONG_K ? view->col_stride : NEAR(view->col_stride),
                         B_ALONG_K ? NEAR(view->row_stride) : view->row_stride, cols, depth};
  pack_columns(block, GROUP, columns, B_ALONG_K);
}
#else
INLINE long panel_step(const View* view) { return PARTS * VECTORS; }
INLINE long panel_size(int vectors, int depth) { return vectors_in(depth) * WIDTH * VECTORS; }

INLINE lanes panel_run(Panel panel, int part, int v, bool is_last, int count) {
  return panel[part * VECTORS + v];
}

INLINE void copy_panel(__local lanes* panel, const __global input_t* b, const View* view,
                       int vectors, int cols, int depth, bool conjugate) {
#if B_ALONG_K
  const long step = NEAR(view->row_stride);
  for (int v = 0; v < vectors; ++v, b += RUN * view->col_stride, cols -= RUN) {
    for (int p = 0; p < depth; p += RUN) {
      // The columns of (re im; -im re) are the conjugate, and i times that.
      lanes square[WIDTH];
      read_transposed(square, b + p * step, view->col_stride, step, cols, depth - p, !conjugate);
      EACH (q, WIDTH) panel[(p * PARTS + q) * VECTORS + v] = square[q];
    }
  }
#else
  const long step = NEAR(view->col_stride);
#pragma nounroll
  for (int p = 0; p < depth; ++p, b += view->row_stride, panel += PARTS * VECTORS) {
    EACH (v, VECTORS) {
      if (v >= vectors) continue;
      const lanes run = read_run(b + v * RUN * step, step, cols - v * RUN, conjugate);
      panel[v] = run;
      if (PARTS == 2) panel[VECTORS + v] = times_i(run);
    }
  }
#endif
}

INLINE void copy_block(__local lanes* panel, const __global input_t* b, const View* view, int cols,
                       int depth, bool conjugate) {
  do {
    const int vectors = panel_vectors(cols);
    copy_panel(panel, b, view, vectors, cols, depth, conjugate);
    panel += panel_size(vectors, depth);
    b += vectors * RUN * view->col_stride, cols -= vectors * RUN;
  } while (BLOCK_N > MICRO_N && cols > 0);
}
#endif

// The first panel of the block at `b`. Jobs that follow each other may well have the same.
INLINE Panel panels_of(Copy* copy, const __global input_t* b, const View* view, int cols, int depth,
                       bool conjugate) {
  if (b == copy->from && cols == copy->cols && depth == copy->depth) return copy->panels;
  copy->from = b, copy->cols = cols, copy->depth = depth;
  copy_block(copy->panels, b, view, cols, depth, conjugate);
  return copy->panels;
}

#define prefetch_panel(panel) (void)0
#else
typedef const __global input_t* Panel;

INLINE long panel_step(const View* view) { return view->row_stride; }
INLINE long panel_size(int vectors, int depth) { return vectors * WIDTH; }

// A panel's last vector has `count` elements. A mask costs less than a test for its need.
INLINE lanes panel_run(Panel panel, int part, int v, bool is_last, int count) {
  RETURN_MASKED(lanes, is_last, panel + v * WIDTH, count)
  return read_input(panel + v * WIDTH, 1, is_last ? count : RUN);
}

#define panels_of(copy, b, view, cols, depth, conjugate) (b)

// AMD's processors do not follow masked loads by themselves.
INLINE void prefetch_panel(Panel panel) { PREFETCH(panel); }
#endif
