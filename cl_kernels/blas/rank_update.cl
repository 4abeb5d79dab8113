// A += alpha * left * transpose(right) for each of one or two terms, wherever A is stored. A lies
// along its rows. The second term has the first one's buffers the other way round.
//
// TERMS         1 or 2
// ROWS          the height of a patch: so many rows share what is read of the right vectors
// RUNS_ALIGNED  whether each row of A starts with an aligned run. If not, a team's runs interleave

typedef struct {
  Scalar alpha;
  View left, right;
} Term;

typedef struct {
  Sweep sweep;
  Region a;
  Term terms[2];
  long real_diagonal;
} Update;

typedef struct {
  const __global input_t* of[2];
} Vectors;

// A row of A, and what multiplies the right vector of each term there.
typedef struct {
  __global output_t* start;
  real re[TERMS], im[TERMS];
} Row;

// A run of each right vector.
typedef struct {
  lanes of[TERMS];
} Runs;

INLINE Row row_of(const Update* update, __global output_t* a, Vectors vectors, long entry,
                  long row) {
  Row result;
  result.start = a + locate(&update->a, entry, row, 0);
  UNROLL(t, TERMS, {
    const View left = update->terms[t].left;
    const lanes value = read_run(vectors.of[t] + LOCATE(left, entry, row, 0), 0, 1, left.conjugate);
    const lanes scaled = scale_add(update->terms[t].alpha, value, (lanes)0);
    result.re[t] = scaled.s0;
    result.im[t] = scaled.s1;
  });
  return result;
}

INLINE Runs runs_at(const Update* update, Vectors vectors, long entry, long col, int spacing,
                    int count) {
  Runs runs;
  UNROLL(t, TERMS, {
    const View right = update->terms[t].right;
    runs.of[t] = read_run(vectors.of[1 - t] + LOCATE(right, entry, col, 0),
                          right.row_stride * spacing, count, right.conjugate);
  });
  return runs;
}

INLINE output_lanes updated(output_lanes old, const Row* row, const Runs* runs) {
  lanes sum = widen_output(old);
  UNROLL(t, TERMS, sum = add_product(row->re[t], row->im[t], runs->of[t], sum));
  return JOIN(narrow_, OUTPUT)(sum);
}

// A whole run of each row. All are read before any is written, so that the reads overlap.
INLINE void update_inside(const Row rows[ROWS], const Runs* runs, long at, long step) {
  output_lanes old[ROWS];
  UNROLL(r, ROWS, {
    const __global output_t* from = rows[r].start + at;
    PREFETCH(from + 8 * LINE * PARTS);
    old[r] =
        RUNS_ALIGNED ? *ALIGNED(const __global, output_lanes, from) : read_output(from, step, RUN);
  });
  UNROLL(r, ROWS, {
    const output_lanes sum = updated(old[r], &rows[r], runs);
    if (RUNS_ALIGNED) {
      *ALIGNED(__global, output_lanes, rows[r].start + at) = sum;
    } else {
      write_output(rows[r].start + at, step, RUN, sum);
    }
  });
}

// What one row stores of a run.
INLINE void update_edge(const Update* update, __global output_t* a, Vectors vectors, long entry,
                        long row, long col, int spacing) {
  const int skipped = run_before(max(first_col(&update->a, row), col), col, spacing);
  const int count = run_before(max(end_col(&update->a, row), col), col, spacing) - skipped;
  if (count <= 0) return;
  col += skipped * spacing;

  const long stride = update->a.view.col_stride;
  const Row line = row_of(update, a, vectors, entry, row);
  const Runs runs = runs_at(update, vectors, entry, col, spacing, count);
  __global output_t* at = line.start + col * stride;
  write_output(at, stride * spacing, count,
               updated(read_output(at, stride * spacing, count), &line, &runs));
  // The diagonal is at one end of a row.
  if (PARTS == 2) {
    if (update->real_diagonal && (row == col || row == col + (count - 1) * spacing))
      line.start[row * stride + 1] = 0;
  }
}

INLINE void update_patch(const Update* update, __global output_t* a, Vectors vectors, Patch patch) {
  const Region* region = &update->a;
  const int spacing = RUNS_ALIGNED ? 1 : TEAM(update->sweep);
  const int reach = TEAM(update->sweep) * RUN;
  const long last_row = patch.row + patch.rows - 1;
  const long begin = max(patch.col, first_col(region, patch.row) & -(long)reach) +
                     patch.member * (RUNS_ALIGNED ? RUN : 1);
  const long end = min(patch.end_col, end_col(region, last_row));
  if (begin >= end) return;

  // Runs that start from `inner` up to `inner_end` are whole in every row, and off the diagonal.
  const long inner = first_col(region, last_row + update->real_diagonal);
  const long inner_end =
      patch.rows < ROWS ? 0
                        : end_col(region, patch.row - update->real_diagonal) - (RUN - 1) * spacing;
  const long stride = RUNS_ALIGNED ? PARTS : region->view.col_stride;
  Row rows[ROWS];
  UNROLL(r, ROWS, rows[r] = row_of(update, a, vectors, patch.entry, min(patch.row + r, last_row)));

  for (long col = begin; col < end; col += reach) {
    if (col >= inner && col < inner_end) {
      const Runs runs = runs_at(update, vectors, patch.entry, col, spacing, RUN);
      update_inside(rows, &runs, col * stride, stride * spacing);
    } else {
#pragma nounroll
      for (long row = patch.row; row <= last_row; ++row)
        update_edge(update, a, vectors, patch.entry, row, col, spacing);
    }
  }
}

KERNEL void rank_update(const Update update, __global output_t* a, const __global input_t* left,
                        const __global input_t* right) {
  Vectors vectors;
  vectors.of[0] = left, vectors.of[1] = right;
  EACH_JOB (job, update.sweep.jobs) {
    Patch patch;
    if (find_patch(&update.sweep, job, &patch)) update_patch(&update, a, vectors, patch);
  }
}
