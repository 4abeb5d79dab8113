// The sums of a block of rows, on a CPU's thread. Either way round, it reads a few long stretches
// of memory side by side.
//
// SUMS  the runs in the largest block
// PASS  the columns that are added to the sums together

#ifdef CLANG_FOR_CPU
#define LOAD_LOCAL(from) UNALIGNED(const __local, lanes, from)
#else
#define LOAD_LOCAL(from) WIDE(vload)(0, from)
#endif

INLINE Team alone(void) {
  const Team team = {0, 1};
  return team;
}

INLINE void add_dots(__local element* sums, const Factors* in, Range rows, Range cols) {
  for (long row = rows.first; row < rows.end; row += BUNCH) {
    element dots[BUNCH];
    take_dots(dots, in, piece_of(range(row, rows.end), 0, BUNCH), cols, alone());
    EACH (i, BUNCH) sums[row - rows.first + i] += dots[i];
  }
}

// `sums` are those of `rows`: whole runs, which store all PASS columns from `col` on.
INLINE void add_pass(__local real* sums, const Factors* in, Range rows, long col) {
  const Region* const part = &in->product->down;
  const long step = A_STEP(part->view.row_stride);
  const __global input_t* lines[PASS];
  lanes factors[PASS];
  Walk walk = walk_from(in, part, rows.first, col, 1);
  EACH (j, PASS) {
    lines[j] = walk.a;
    factors[j] = repeated(output_element(walk.x, in->product->x.conjugate));
    advance(&walk);
  }
#pragma nounroll
  for (long i = 0; i < size_of(rows); i += RUN, sums += WIDTH) {
    lanes run = LOAD_LOCAL(sums);
    EACH (j, PASS) {
      const __global input_t* const at = lines[j] + i * step;
      run = times(factors[j],
                  conjugate_if(part->view.conjugate, widen_input(input_run(at, step, RUN))), run);
    }
    STORE_LANES(__local, lanes, sums, run);
  }
}

INLINE void add_axpys(__local element* sums, const Factors* in, Range rows, Range cols) {
  const Region* const part = &in->product->down;
  // Where no pass would have whole runs, long ones spare the overhead of each row.
  const bool narrow = size_of(rows) < RUN || part->below + part->above < RUN + PASS;
  const long length = narrow ? 64 * PASS : PASS;
  cols = overlap(cols, stored_by_any(part, rows));
  for (long col = cols.first; col < cols.end; col += length) {
    const Range pass = piece_of(range(col, cols.end), 0, length);
    const Range some = overlap(rows, range(pass.first - part->above, pass.end + part->below));
    const Range all =
        overlap(rows, range(pass.end - 1 - part->above, pass.first + 1 + part->below));
    Range done = whole_runs(all);
    if (size_of(pass) == PASS && size_of(done) > 0) {
      add_pass((__local real*)(sums + (done.first - rows.first)), in, done, col);
    } else {
      done = range(some.end, some.end);
    }
    for (long row = some.first; row < some.end; ++row) {
      if (row == done.first) row = done.end;
      if (row < some.end)
        sums[row - rows.first] += sum_of_rest(in, part, row, pass, range(0, 0), alone());
    }
  }
}

INLINE void sum_block(__local lanes* sums, const Factors* in, Range rows, Range cols) {
  for (int run = 0; run * RUN < size_of(rows) + BUNCH; ++run) sums[run] = 0;
  if (DOTS) add_dots((__local element*)sums, in, rows, cols);
  if (AXPYS) add_axpys((__local element*)sums, in, rows, cols);
}
