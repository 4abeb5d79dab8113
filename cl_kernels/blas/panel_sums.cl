// The sums of a matrix times a vector, panel by panel. A symmetric matrix takes dots and axpys from
// one reading.
//
// INPUT, OUTPUT  how the matrix, and the vectors, are stored
// DOTS           whether the matrix's lines are rows of the product
// AXPYS          whether they are columns

#define MIRRORED (DOTS && AXPYS)

// As in src/blas/panel_product.hpp.
typedef struct {
  Region a;        // unconjugated, and without a diagonal that is mirrored or a unit one
  long hermitian;  // the axpys then take the conjugate of what the dots do
  View x, y;
  Scalar alpha, beta;
  Range rows, cols;
  long batch;
  long block, blocks;  // of `rows`
  long spans;          // of each block's columns
  long squares;        // whether those are blocks too: see panel_multiply.cl
  long lead;           // by so many lines, the memory is asked ahead
} Product;

// One entry of the batch.
typedef struct {
  const Product* product;
  const __global input_t* a;
  const __global output_t* x;
  long entry;
} Factors;

typedef struct {
  lanes x[RUNS];
  lanes sums[RUNS];                     // of a block of rows
  lanes mirrored[MIRRORED ? RUNS : 1];  // of those that mirror a block of its columns
} Blocks;

#define ELEMENTS(runs) ((__local element*)(runs))

INLINE element x_at(const Factors* in, long col) {
  return ELEMENT_AT(output, in->x + LOCATE(in->product->x, in->entry, col, 0),
                    in->product->x.conjugate);
}

INLINE void add_run_of_panel(lanes dots[PANEL], __local lanes* sums, const Factors* in,
                             const Panel* panel, int count, long at, bool edge,
                             const __local lanes* x, const Factor factors[PANEL]) {
  const Factor factor = factor_of(DOTS ? x[(ulong)at / RUN] : 0, false);
  lanes sum = AXPYS ? sums[(ulong)at / RUN] : 0;
  UNROLL(
      i, PANEL, if (i < count) {
        const lanes run = read_line(in->a, panel, i, at, edge);
        const flags stored = edge ? stored_by(panel, i, at) : (flags)-1;
        if (DOTS) dots[i] = stored ? add_times(dots[i], run, factor) : dots[i];
        if (AXPYS) sum = stored ? add_times(sum, run, factors[i]) : sum;
      });
  if (AXPYS) sums[(ulong)at / RUN] = sum;
}

// `x` and `sums` belong to the panel's places. Its lines' elements of x come in `own`, and their
// dots leave in `totals`.
INLINE void add_panel(element totals[PANEL], __local lanes* sums, const Factors* in,
                      const Panel* panel, int count, const __local lanes* x,
                      const element own[PANEL]) {
  const bool conjugate = MIRRORED && in->product->hermitian;
  lanes dots[PANEL];
  Factor factors[PANEL];
  UNROLL(i, PANEL, dots[i] = 0; factors[i] = factor_of(repeated(own[i]), conjugate));
  EACH_RUN (*panel, add_run_of_panel(dots, sums, in, panel, count, at, edge, x, factors))
    ;
  UNROLL(i, PANEL, totals[i] = total_of(dots[i]));
}

// A symmetric matrix's diagonal counts once, so the region leaves it out.
INLINE element with_diagonal(element sum, const Factors* in, long index, element x) {
  const element diagonal = ELEMENT_AT(input, in->a + index, false);
  return in->product->hermitian ? sum + repeated(diagonal).s0 * x : add_product(sum, diagonal, x);
}

INLINE void add_lines(__local element* line_sums, __local lanes* place_sums, const Factors* in,
                      long line, int count, Range places, const __local lanes* x) {
  const Product* const product = in->product;
  const Panel panel =
      panel_of(&product->a, in->entry, line, count, places, places.first, product->lead);
  element own[PANEL], dots[PANEL];
  UNROLL(i, PANEL, own[i] = AXPYS && i < count ? x_at(in, line + i) : 0);
  add_panel(dots, place_sums, in, &panel, count, x, own);
  if (MIRRORED && line >= places.first && line < places.end) {
    UNROLL(
        i, PANEL, if (i < count) {
          const long diagonal = panel.lines[i] + (line + i - places.first) * panel.step;
          dots[i] = with_diagonal(dots[i], in, diagonal, own[i]);
        });
  }
  if (DOTS) UNROLL(i, PANEL, if (i < count) line_sums[i] += dots[i]);
}

INLINE void add_tile(__local element* line_sums, __local lanes* place_sums, const Factors* in,
                     Range lines, Range places, __local lanes* x) {
  const Region* const a = &in->product->a;
  const Range some = overlap(lines, widened(places, a->above, a->below));
  if (DOTS) {
    stage(x, in->x, in->product->x, in->entry, overlap(places, widened(some, a->below, a->above)),
          places.first);
  }
  EACH_PANEL(some, true,
             add_lines(line_sums + (DOTS ? line - lines.first : 0), place_sums, in, line, count,
                       places, x));
}

INLINE void clear(__local lanes* sums, Range rows) {
  for (int run = 0; run * RUN < size_of(rows); ++run) sums[run] = 0;
}

// The columns that any of the rows has.
INLINE Range cols_of(const Product* product, Range rows) {
  const long below = product->a.below, above = product->a.above, most = max(below, above);
  return overlap(product->cols, widened(rows,
                                        MIRRORED ? most
                                        : DOTS   ? below
                                                 : above,
                                        MIRRORED ? most
                                        : DOTS   ? above
                                                 : below));
}

// Leaves the sums of `rows` over `cols`, but for a unit diagonal. Of a symmetric matrix, `cols`
// must have all or none of `rows`, and the sums that mirror its last block are left too.
INLINE void sum_block(__local Blocks* blocks, const Factors* in, Range rows, Range cols) {
  const bool lower = in->product->a.below > in->product->a.above;
  clear(blocks->sums, rows);
  for (Range terms = cols; terms.first < cols.end; terms.first = terms.end) {
    const bool before = terms.first < rows.first, own = terms.first == rows.first;
    terms.end = DOTS ? min(terms.first + BLOCK, cols.end) : cols.end;
    __local lanes* others = blocks->sums;
    if (MIRRORED) {
      terms.end = own ? rows.end : before ? min(terms.end, rows.first) : terms.end;
      if (!own) clear(others = blocks->mirrored, terms);
    }
    const bool along = MIRRORED ? before == lower : DOTS;
    add_tile(ELEMENTS(along ? blocks->sums : others), along ? others : blocks->sums, in,
             along ? rows : terms, along ? terms : rows, blocks->x);
  }
}
