// x = inverse(A) * x in a GPU's work-groups, for a lower triangle of any storage. A block of rows
// subtracts the tiles to its left, one after another, and then solves the one on the diagonal. Only
// what needs the latest unknowns waits for them: each tile is on its way long before.
//
// TILE     the rows in a block
// PANEL    the unknowns that are found between two barriers
// BY_ROWS  whether the matrix lies along its rows
// RELAY    whether each block has a work-group of its own: see relay.cl. Else one takes them all

// As in src/blas/substitution.cpp.
typedef struct {
  Region a;
  View x;
  long batch;
} System;

#define TEAMS (ITEMS / TILE)  // so many work-items share a row of a tile
#define SHARE (TILE / TEAMS)

// ---- Division, prepared ----
//
// Each unknown waits for the quotient before it. So all that depends on the pivot alone is done
// ahead, and no case is told apart: a quotient is either as good as `divided` makes it, or not
// finite.

INLINE real reciprocal(real x) { return isnormal(1 / x) ? 1 / x : (real)NAN; }

#if PARTS == 1
typedef JOIN(REAL, 2) Pivot;  // the pivot and its reciprocal

INLINE Pivot prepared(element pivot) { return (Pivot)(pivot, reciprocal(pivot)); }
#else
typedef JOIN(REAL, 4) Pivot;  // the same, once Smith's factor has made it real; and that factor

INLINE Pivot prepared(element pivot) {
  const bool flat = fabs(pivot.x) >= fabs(pivot.y);
  const real large = flat ? pivot.x : pivot.y, small = flat ? pivot.y : pivot.x;
  const real ratio = quotient(small, large), size = large + ratio * small;
  return (Pivot)(size, reciprocal(size), flat ? 1 : ratio, flat ? -ratio : -1);
}
#endif

INLINE element quick_ratio(element x, Pivot by) {
#if PARTS == 2
  x = add_product(0, by.zw, x);
#endif
  const element near = x * by.y;
  return MAD(first_of(left_over(repeated(x), repeated(near), (lanes)by.x)), (element)by.y, near);
}

// ---- Tiles ----

typedef struct {
  element tile[TILE][TILE + 1];  // by columns
  element sums[TEAMS][TILE];     // together, the right-hand side less the tiles so far
  element rests[TILE];           // and less the panels so far
  element known[TILE];           // the latest unknowns
  Pivot pivots[TILE];
} Shared;

// A work-item has one place in SHARE lines of a tile.
#define PLACE (ITEM % TILE)
#define FIRST_LINE (ITEM / TILE * SHARE)

// A work-item's part of the tile at (row, col), with 0 for what is not stored. It stays as it is
// stored, so that nothing waits for it yet.
INLINE void fetch_tile(input_lanes part[SHARE], const Region* a, const __global input_t* from,
                       long entry, long row, long col) {
  row += BY_ROWS ? FIRST_LINE : PLACE;
  col += BY_ROWS ? PLACE : FIRST_LINE;
  const long apart = row - col, nearest = a->unit_diagonal;
#if BY_ROWS
  const long first = nearest - apart, end = min(a->below + 1 - apart, a->rows - row);
  const long growth = a->row_growth;
  long step = a->view.row_stride + growth * row;
#else
  const long first = apart - a->below, end = row < a->rows ? apart + 1 - nearest : 0;
  const long growth = a->col_growth;
  long step = a->view.col_stride + growth * col;
#endif
  from += locate(a, entry, row, col);
  UNROLL(line, SHARE, {
    part[line] = 0;
    if (line >= up_to(SHARE, first) && line < up_to(SHARE, end))
      part[line] = read_input(from, PARTS, 1);
    step += growth;
    from += step;
  });
}

INLINE void put_tile(__local Shared* shared, const input_lanes part[SHARE], bool conjugate) {
  UNROLL(line, SHARE, {
    const int i = BY_ROWS ? FIRST_LINE + line : PLACE;
    const int j = BY_ROWS ? PLACE : FIRST_LINE + line;
    shared->tile[j][i] = first_of(conjugate_if(conjugate, widen_input(part[line])));
  });
}

// Leaves `sums` for the block from `row` on, and its diagonal tile. `sum` is where they start.
INLINE void subtract_tiles(__local Shared* shared, element sum, const System* system,
                           const __global input_t* a, const __global output_t* x,
                           __global Relay* relay, long entry, long row) {
  const long first = first_col(&system->a, row) & -TILE;
  input_lanes next[SHARE];
  fetch_tile(next, &system->a, a, entry, row, first);
  // The first round only brings a tile to local memory.
  for (long col = first - TILE; col < row; col += TILE) {
    element terms[SHARE];
    UNROLL(j, SHARE, terms[j] = shared->tile[FIRST_LINE + j][PLACE]);
    barrier(CLK_LOCAL_MEM_FENCE);
    put_tile(shared, next, system->a.view.conjugate);
    fetch_tile(next, &system->a, a, entry, row, col + 2 * TILE);
    if (ITEM < TILE && col >= first) {
      shared->known[ITEM] =
          RELAY ? receive(relay, entry * system->a.rows + col + ITEM)
                : output_element(x + LOCATE(system->x, entry, col + ITEM, 0), system->x.conjugate);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int outside =
        col < first ? SHARE : PLACE - FIRST_LINE - up_to(TILE, system->a.below - (row - col));
    UNROLL(j, SHARE,
           if (j >= outside) sum = add_product(sum, terms[j], -shared->known[FIRST_LINE + j]));
  }
  shared->sums[ITEM / TILE][PLACE] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
}

// ---- The diagonal tile ----

INLINE element right_side(const __local Shared* shared, int row) {
  element total = shared->sums[0][row];
  EACH (team, TEAMS - 1) total += shared->sums[team + 1][row];
  return total;
}

// Each row's work-item finds all the unknowns of a panel by itself, and takes them out of its rest.
INLINE void solve_panel(__local Shared* shared, int first) {
  element x[PANEL], rest = shared->rests[ITEM];
  UNROLL(i, PANEL, x[i] = shared->rests[first + i]);
  UNROLL(j, PANEL, {
    const __local element* const column = shared->tile[first + j];
    x[j] = quick_ratio(x[j], shared->pivots[first + j]);
    UNROLL(i, PANEL, if (i > j) x[i] = add_product(x[i], column[first + i], -x[j]));
    rest = add_product(rest, column[ITEM], -x[j]);
  });
  if (ITEM >= first + PANEL) shared->rests[ITEM] = rest;
  if (ITEM == 0) UNROLL(i, PANEL, shared->known[first + i] = x[i]);
}

// The same unknowns for any values: with true quotients, and no term that is not stored.
INLINE void solve_with_care(__local Shared* shared, const Region* a, int rows) {
#pragma nounroll
  for (int i = 0; i < rows; ++i) {
    element x = right_side(shared, i);
#pragma nounroll
    for (int j = i - up_to(i, a->below); j < i; ++j)
      x = add_product(x, shared->tile[j][i], -shared->known[j]);
    shared->known[i] = a->unit_diagonal ? x : ratio_of(x, shared->tile[i][i]);
  }
}

INLINE void solve_tile(__local Shared* shared, const Region* a, int rows) {
  if (ITEM < TILE) shared->rests[ITEM] = right_side(shared, ITEM);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int first = 0; first < rows; first += PANEL) {
    if (ITEM < TILE) solve_panel(shared, first);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  // An unknown that is not finite spoils all after it, as 0 stands for what is not stored.
  if (ITEM == 0 && !all(isfinite(repeated(shared->known[rows - 1]))))
    solve_with_care(shared, a, rows);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// ---- Blocks ----

INLINE void solve_block(__local Shared* shared, const System* system, const __global input_t* a,
                        __global output_t* x, __global Relay* relay, long entry, long row) {
  const int rows = up_to(TILE, system->a.rows - row);
  const long own = row + ITEM, at = LOCATE(system->x, entry, own, 0);
  element right = 0, pivot = first_of((lanes)(1, 0));
  if (ITEM < rows) {
    right = output_element(x + at, system->x.conjugate);
    if (!system->a.unit_diagonal)
      pivot = input_element(a + locate(&system->a, entry, own, own), system->a.view.conjugate);
  }
  if (ITEM < TILE) shared->pivots[ITEM] = prepared(pivot);
  subtract_tiles(shared, right, system, a, x, relay, entry, row);
  solve_tile(shared, &system->a, rows);
  if (ITEM < rows) {
    if (RELAY) send(relay, entry * system->a.rows + own, shared->known[ITEM]);
    write_run(x + at, PARTS, 1, system->x.conjugate, repeated(shared->known[ITEM]));
  }
}

KERNEL void solve(const System system, const __global input_t* restrict a, __global output_t* x,
                  __global Relay* relay) {
  __local Shared shared;
#if RELAY
  __local uint ticket;
  EACH_JOB (job, system.batch * CEIL_DIV(system.a.rows, TILE)) {
    const long turn = take_ticket(relay, &ticket), block = over(turn, system.batch);
    solve_block(&shared, &system, a, x, relay, turn - block * system.batch, block * TILE);
  }
#else
  EACH_JOB (entry, system.batch)
    for (long row = 0; row < system.a.rows; row += TILE)
      solve_block(&shared, &system, a, x, relay, entry, row);
#endif
}
