// x = inverse(A) * x on a CPU's thread, for the triangle within `rows`. Each block subtracts all
// that came before it, and is then solved in local memory. Only the small triangle that a panel has
// on the diagonal is taken element by element, in registers.

#if PARTS == 1
#define divided_by(x, pivot) ((x) / (pivot))
#else
static __attribute__((noinline)) void divide_with_care(element* x, real re, real im) {
  *x = ratio_of(*x, (element)(re, im));
}

// In Smith's way. Each unknown waits for the one before, but only for one product and one quotient.
INLINE element divided_by(element x, element pivot) {
  const bool flat = fabs(pivot.x) >= fabs(pivot.y);
  const real large = flat ? pivot.x : pivot.y, small = flat ? pivot.y : pivot.x;
  const real ratio = small / large, size = large + ratio * small;
  const element quick = add_product(0, (element)(flat ? 1 : ratio, flat ? -ratio : -1), x) / size;
  if (fabs(quick.x) + fabs(quick.y) + fabs(size) < INFINITY) return quick;
  element careful = x;
  divide_with_care(&careful, pivot.x, pivot.y);
  return careful;
}
#endif

// In `known`, turns the right-hand sides of a panel's lines into their unknowns.
INLINE void solve_corner(element known[PANEL], const Factors* in, const Panel* panel, int count,
                         long place, bool forwards) {
  const Region* const a = &in->product->a;
  const long reach = max(a->below, a->above);
#define CORNER(i, j) ELEMENT_AT(input, in->a + panel->lines[i] + (place + (j)) * panel->step, false)
  EACH (turn, PANEL) {
    if (turn >= count) continue;
    const int j = forwards ? turn : count - 1 - turn;
    if (!a->unit_diagonal) known[j] = divided_by(known[j], CORNER(j, j));
    EACH (apart, PANEL) {
      const int i = forwards ? j + apart : j - apart;
      if (apart > 0 && turn + apart < count && apart <= reach)
        known[i] = add_product(known[i], DOTS ? CORNER(i, j) : CORNER(j, i), -known[j]);
    }
  }
}

INLINE void solve_panel(__local Blocks* blocks, const Factors* in, Range rows, long line, int count,
                        bool forwards) {
  const Product* const product = in->product;
  const Range places = forwards == DOTS ? range(rows.first, line) : range(line + count, rows.end);
  const Panel panel = panel_of(&product->a, in->entry, line, count, places, rows.first,
                               forwards ? product->lead : -product->lead);
  const long place = line - rows.first;
  __local element *const x = ELEMENTS(blocks->x) + place, *const sums =
                                                              ELEMENTS(blocks->sums) + place;
  element known[PANEL], dots[PANEL];
  UNROLL(i, PANEL, known[i] = i < count ? x[i] - sums[i] : 0);
  if (DOTS) {
    add_panel(dots, blocks->sums, in, &panel, count, blocks->x, known);
    UNROLL(i, PANEL, known[i] -= dots[i]);
  }
  // Each call has constant indices.
  if (forwards) {
    solve_corner(known, in, &panel, count, place, true);
  } else {
    solve_corner(known, in, &panel, count, place, false);
  }
  UNROLL(i, PANEL, if (i < count) x[i] = known[i]);
  if (AXPYS) add_panel(dots, blocks->sums, in, &panel, count, blocks->x, known);
}

KERNEL void solve(const Product product, const __global input_t* restrict a, __global output_t* x) {
  __local Blocks blocks;
  const bool forwards = (product.a.below > product.a.above) == DOTS;

  EACH_JOB (entry, product.batch) {
    const Factors in = {&product, a, x, entry};
    for (long turn = 0; turn < product.blocks; ++turn) {
      const Range rows =
          piece_of(product.rows, forwards ? turn : product.blocks - 1 - turn, product.block);
      const Range known =
          forwards ? range(product.rows.first, rows.first) : range(rows.end, product.rows.end);
      sum_block(&blocks, &in, rows, overlap(known, cols_of(&product, rows)));
      stage(blocks.x, x, product.x, entry, rows, rows.first);
      EACH_PANEL(rows, forwards, solve_panel(&blocks, &in, rows, line, count, forwards));
      for (long row = rows.first; row < rows.end; row += RUN) {
        write_run(x + LOCATE(product.x, entry, row, 0), product.x.row_stride,
                  up_to(RUN, rows.end - row), product.x.conjugate,
                  blocks.x[(row - rows.first) / RUN]);
      }
    }
  }
}
