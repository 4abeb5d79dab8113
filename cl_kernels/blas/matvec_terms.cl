// The terms of a matrix times a vector, in a GPU's work-groups. Element `row` of the result is a
// sum over the columns that the row stores. What several rows share is taken in whole runs, and the
// rest element by element. So nothing is masked or padded, and no NaN or Inf can stray.
//
// INPUT, OUTPUT  how the matrix, and the vectors, are stored
// DOTS, AXPYS    whether there is a part that lies along its rows, and one down its columns
// CONTIGUOUS     whether the elements of those lines are neighbours
// RUNS_ALIGNED   whether each run that starts at a multiple of RUN is contiguous and aligned
// BUNCH          the rows whose dot products are taken together
// DOTS_DEPTH     how many turns of their loop are in flight, and AXPYS_DEPTH likewise

// As in src/blas/matvec.hpp. A symmetric matrix has both parts; else the two are the same.
typedef struct {
  Region along, down;
  long real_diagonal;  // this, like a unit diagonal, is in neither part
  View x, y;
  Scalar alpha, beta;
  Range rows, cols;
  long batch;
  long block, spans;  // a job has so many rows, and one of so many spans of their columns
  long blocks;        // in `rows`
} Product;

// So many turns, each of which fetches into a `slot`, and then uses it. A GPU fills `depth` slots
// at a time. With FETCHES_AHEAD it uses them in the next round of the loop, for within one NVIDIA's
// compiler would put off each load until its use, to save registers.
#if !FETCHES_AHEAD
#define REPEAT(turns, depth, fetch, use)                                        \
  do {                                                                          \
    long left = (turns);                                                        \
    _Pragma("nounroll") for (; left >= (depth); left -= (depth))                \
        UNROLL(slot, depth, (fetch, use));                                      \
    _Pragma("nounroll") for (; left > 0; --left) UNROLL(slot, 1, (fetch, use)); \
  } while (false)
#else
#define REPEAT(turns, depth, fetch, use)           \
  do {                                             \
    long left = (turns);                           \
    int full = up_to(depth, left);                 \
    UNROLL(slot, depth, if (slot < full) fetch);   \
    _Pragma("nounroll") while (full > 0) {         \
      UNROLL(slot, depth, if (slot < full) use);   \
      left -= full, full = up_to(depth, left);     \
      UNROLL(slot, depth, if (slot < full) fetch); \
    }                                              \
  } while (false)
#endif

#define A_STEP(stride) (CONTIGUOUS ? PARTS : (stride))

INLINE Range whole_runs(Range a) {
  const long first = RUNS_ALIGNED ? (a.first + RUN - 1) & -RUN : a.first;
  return range(first, first + ((a.end - first) & -RUN));
}

// The columns that any of the rows stores, and those that all do.
INLINE Range stored_by_any(const Region* a, Range rows) {
  return range(first_col(a, rows.first), end_col(a, rows.end - 1));
}

INLINE Range stored_by_all(const Region* a, Range rows) {
  return range(first_col(a, rows.end - 1), end_col(a, rows.first));
}

// Reads a run as it is stored, so that nothing waits for it yet. A GPU's reader has no branches,
// which would keep it from loading far ahead; past `count` elements, it repeats the last.
#define DEFINE_RUN_READER(role)                                                         \
  INLINE role##_lanes role##_run(const __global role##_t* from, long step, int count) { \
    if (RUNS_ALIGNED) return *ALIGNED(const __global, role##_lanes, from);              \
    role##_t each[WIDTH];                                                               \
    UNROLL(i, WIDTH, each[i] = from[min(i / PARTS, count - 1) * step + i % PARTS]);     \
    return WIDE(vload)(0, each);                                                        \
  }

DEFINE_RUN_READER(input)
DEFINE_RUN_READER(output)

// One entry of the batch.
typedef struct {
  const Product* product;
  const __global input_t* a;
  const __global output_t* x;
  long entry;
} Factors;

INLINE const __global input_t* a_at(const Factors* in, const Region* part, long row, long col) {
  return in->a + locate(part, in->entry, row, col);
}

INLINE const __global output_t* x_at(const Factors* in, long col) {
  return in->x + LOCATE(in->product->x, in->entry, col, 0);
}

// Those who share the columns of some rows, and take them in turns. Their number is a power of two.
typedef struct {
  int member, size;
} Team;

INLINE long turns_of(Team team, long count) {
  return (count - team.member + team.size - 1) >> (31 - clz(team.size));
}

// A member's way along a row, also one of a matrix that is packed by columns.
typedef struct {
  const __global input_t* a;
  const __global output_t* x;
  long a_step, a_growth, x_step;
} Walk;

INLINE Walk walk_from(const Factors* in, const Region* part, long row, long col, long stride) {
  const long growth = PLAIN ? 0 : AXPYS * part->col_growth * stride;
  const Walk walk = {a_at(in, part, row, col), x_at(in, col),
                     part->view.col_stride * stride + growth * col + growth * (stride + 1) / 2,
                     growth * stride, in->product->x.row_stride * stride};
  return walk;
}

INLINE void advance(Walk* walk) {
  walk->a += walk->a_step;
  walk->a_step += walk->a_growth;
  walk->x += walk->x_step;
}

// A member's part of a row's sum over `cols`, less those in `done`.
INLINE element sum_of_rest(const Factors* in, const Region* part, long row, Range cols, Range done,
                           Team team) {
  const Range own = overlap(cols, stored_by_any(part, range(row, row + 1)));
  element sum = 0;
  Range rest = range(own.first, size_of(done) > 0 ? done.first : own.end);
#pragma nounroll
  for (long left = size_of(own) - size_of(done); left > 0;
       left -= size_of(rest), rest = range(done.end, own.end)) {
    Walk walk = walk_from(in, part, row, rest.first + team.member, team.size);
#pragma nounroll
    for (long turns = turns_of(team, size_of(rest)); turns > 0; --turns, advance(&walk)) {
      sum = add_product(sum, input_element(walk.a, part->view.conjugate),
                        output_element(walk.x, in->product->x.conjugate));
    }
  }
  return sum;
}

INLINE void add_rests(element sums[BUNCH], const Factors* in, const Region* part, Range rows,
                      Range cols, Range done, Team team) {
  if (PLAIN & AXPYS) return;  // all its columns are shared
  if (size_of(done) == size_of(overlap(cols, stored_by_any(part, rows)))) return;
#pragma nounroll
  for (int i = 0; i < size_of(rows); ++i) {
    const element rest = sum_of_rest(in, part, rows.first + i, cols, done, team);
    // An index that is not constant would drive the sums out of a GPU's registers.
    UNROLL(j, BUNCH, sums[j] += j == i ? rest : (element)0);
  }
}

// `lines` say how far each row lies from the one that is walked.
INLINE void fetch_dots(input_lanes runs[BUNCH], output_lanes* factors, Walk* walk,
                       const long lines[BUNCH], const Product* product) {
  *factors = output_run(walk->x, product->x.row_stride, RUN);
  UNROLL(i, BUNCH,
         runs[i] = input_run(walk->a + lines[i], A_STEP(product->along.view.col_stride), RUN));
  walk->a += walk->a_step;
  walk->x += walk->x_step;
}

// As conj(a) * x = conj(a * conj(x)), a loop can leave its matrix as it is. It takes x so, and
// conjugates its sums instead.
INLINE lanes factors_for(const Region* part, output_lanes stored, const Product* product) {
  return conjugate_if(product->x.conjugate != part->view.conjugate, widen_output(stored));
}

INLINE void use_dots(lanes dots[BUNCH], const input_lanes runs[BUNCH], lanes factors) {
  UNROLL(i, BUNCH, dots[i] = times(factors, widen_input(runs[i]), dots[i]));
}

// A member's part of the sums of up to BUNCH rows. Past the last row, that one stands in.
INLINE void take_dots(element sums[BUNCH], const Factors* in, Range rows, Range cols, Team team) {
  const Region* const part = &in->product->along;
  const Range shared = whole_runs(overlap(cols, stored_by_all(part, rows)));
  UNROLL(i, BUNCH, sums[i] = 0);
  if (size_of(shared) > 0) {
    const long col = shared.first + team.member * RUN;
    Walk walk = walk_from(in, part, rows.first, col, team.size * RUN);
    long lines[BUNCH];
    lanes dots[BUNCH];
    UNROLL(i, BUNCH, {
      lines[i] = a_at(in, part, min(rows.first + i, rows.end - 1), col) - walk.a;
      dots[i] = 0;
    });
    input_lanes runs[DOTS_DEPTH][BUNCH];
    output_lanes factors[DOTS_DEPTH];
    REPEAT(turns_of(team, size_of(shared) / RUN), DOTS_DEPTH,
           fetch_dots(runs[slot], &factors[slot], &walk, lines, in->product),
           use_dots(dots, runs[slot], factors_for(part, factors[slot], in->product)));
    UNROLL(i, BUNCH, sums[i] = total_of(conjugate_if(part->view.conjugate, dots[i])));
  }
  add_rests(sums, in, part, rows, cols, shared, team);
}

// Item i has left its sums for team i % teams. Leaves each team's total in the first places.
INLINE void add_up_teams(__local lanes* sums, int teams) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int apart = ITEMS / 2; apart >= teams; apart /= 2) {
    if (ITEM < apart) sums[ITEM] += sums[ITEM + apart];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
