// A += alpha * left * transpose(right) on a CPU's threads, for each of one or two terms, wherever A
// is stored. The second term has the first one's buffers the other way round.
//
// TERMS  1 or 2

typedef struct {
  Scalar alpha;
  View left, right;
} Term;

// As in src/blas/rank_update.cpp.
typedef struct {
  long batch;
  long height, blocks;  // a job has one of so many blocks of lines
  long spans;           // and one of so many spans of their places
  long lead;            // by so many lines, the memory is asked ahead
  Region a;
  Term terms[2];
  long real_diagonal;
} Update;

// One entry of the batch.
typedef struct {
  const Update* update;
  __global output_t* a;
  const __global input_t* vectors[2];
  long entry;
} Operands;

INLINE void update_run(__global output_t* a, const Panel* panel, int i, long at, bool edge,
                       const lanes right[TERMS], const Factor left[TERMS]) {
  lanes sum = read_line(a, panel, i, at, edge);
  UNROLL(t, TERMS, sum = add_times(sum, right[t], left[t]));
  __global output_t* const to = a + panel->lines[i] + at * panel->step;
  if (edge) {
    write_chosen(to, panel->step, stored_by(panel, i, at), JOIN(narrow_, OUTPUT)(sum));
  } else {
    write_output(to, panel->step, RUN, JOIN(narrow_, OUTPUT)(sum));
  }
}

INLINE void update_runs(__global output_t* a, const Panel* panel, int count, long at, bool edge,
                        const __local lanes* staged, Factor left[PANEL][TERMS]) {
  lanes right[TERMS];
  UNROLL(t, TERMS, right[t] = staged[t * RUNS + (ulong)at / RUN]);
  UNROLL(i, PANEL, if (i < count) update_run(a, panel, i, at, edge, right, left[i]));
}

INLINE Factor left_factor(const Operands* in, int t, long line) {
  const Term* const term = &in->update->terms[t];
  const element left = ELEMENT_AT(input, in->vectors[t] + LOCATE(term->left, in->entry, line, 0),
                                  term->left.conjugate);
  return factor_of(scale_add(term->alpha, repeated(left), (lanes)0), false);
}

INLINE void update_panel(const Operands* in, long line, int count, Range places,
                         const __local lanes* staged) {
  const Update* const update = in->update;
  const Panel panel =
      panel_of(&update->a, in->entry, line, count, places, places.first, update->lead);
  Factor left[PANEL][TERMS];
  UNROLL(i, PANEL, if (i < count) UNROLL(t, TERMS, left[i][t] = left_factor(in, t, line + i)));
  EACH_RUN (panel, update_runs(in->a, &panel, count, at, edge, staged, left))
    ;
  if (PARTS == 1 || !update->real_diagonal) return;
  for (long i = max(line, places.first); i < min(line + count, places.end); ++i)
    in->a[locate(&update->a, in->entry, i, i) + 1] = 0;
}

KERNEL void rank_update(const Update update, __global output_t* a, const __global input_t* left,
                        const __global input_t* right) {
  __local lanes staged[TERMS * RUNS];

  EACH_JOB (job, update.batch * update.blocks * update.spans) {
    const long strip = over(job, update.spans);
    const Operands in = {&update, a, {left, right}, over(strip, update.blocks)};
    const Range lines =
        piece_of(range(0, update.a.rows),
                 from_both_ends(strip - in.entry * update.blocks, update.blocks), update.height);
    if (size_of(lines) == 0) continue;
    // The spans divide only what the lines store.
    const Range all =
        overlap(range(0, update.a.cols), widened(lines, update.a.below, update.a.above));
    const Range places = piece_of(all, job - strip * update.spans,
                                  ceil_over(size_of(all), update.spans * RUN) * RUN);
    if (size_of(places) == 0) continue;
    UNROLL(t, TERMS,
           stage(staged + t * RUNS, in.vectors[1 - t], update.terms[t].right, in.entry, places,
                 places.first));
    EACH_PANEL(lines, true, update_panel(&in, line, count, places, staged));
  }
}
