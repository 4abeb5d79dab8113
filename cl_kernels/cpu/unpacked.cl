// GEMM for CPUs where n or k is so small that copies and set-up would cost as much as the sums.
// Each element of A is broadcast from where it lies. A strip of it stays in the level-1 cache while
// the panels of B pass by.

// A sweep of the strip that lies some 2 KiB after the first, whose rows are `length` bytes long.
INLINE Sweep sweep_ahead(size_t first, long pitch, uint length, uint turns) {
  const Sweep sweep = {first + (1 + 2048 / MICRO_M / length) * MICRO_M * pitch, pitch,
                       CEIL_DIV(length, turns)};
  return sweep;
}

// Aims the sweeps of a job's first strip.
INLINE void aim_sweeps(Strip* strip, const __global input_t* a, const View* view,
                       const Destination* to, int cols) {
  const int size = sizeof(input_t);
  const uint turns = max(strip->depth / TURN_K * CEIL_DIV(vectors_in(cols), VECTORS), 1);
  strip->next_a =
      sweep_ahead((size_t)a, view->row_stride * size, strip->depth * PARTS * size, turns);
  // A strip of a matrix that lies along m has a piece of one cache line in each column.
  if (!A_ALONG_K) {
    const Sweep down = {(size_t)a + 256, strip->step * size, TURN_K * strip->step * size};
    strip->next_a = down;
  }
#if SPLIT_K
  strip->next_c = strip->next_a;
#else
  const int c_size = sizeof(output_t);
  strip->next_c =
      sweep_ahead((size_t)to->c, to->c_row_stride * c_size, cols * PARTS * c_size, turns);
#endif
}

// Multiplies a strip by the panels of a block of B.
INLINE void multiply_strip(Strip strip, Panel panel, long step, int cols, Outlet outlet) {
  do {
    const int vectors = panel_vectors(cols);
    const int count = clamp(cols - (vectors - 1) * RUN, 1, RUN);
    // A loop over the widths would leave it to chance whether each becomes a constant.
    if (vectors == 1) compute_tile(1, count, &strip, panel, step, &outlet);
    if (VECTORS > 1 && vectors == 2) compute_tile(2, count, &strip, panel, step, &outlet);
    if (VECTORS > 2 && vectors == 3) compute_tile(3, count, &strip, panel, step, &outlet);
    if (VECTORS > 3 && vectors == 4) compute_tile(4, count, &strip, panel, step, &outlet);
    panel += panel_size(vectors, strip.depth), cols -= vectors * RUN;
    outlet.kept += vectors * MICRO_M, outlet.col += vectors * RUN;
  } while (BLOCK_N > MICRO_N && cols > 0);
}

INLINE void deliver_strip(const Outlet* outlet, int cols) {
#pragma nounroll
  for (int r = 0; r < outlet->rows; ++r) {
#pragma nounroll
    for (int col = 0; col < cols; col += RUN) {
      const lanes sums =
          conjugate_if(outlet->conjugate, outlet->kept[vectors_in(col) * MICRO_M + r]);
      deliver_run(outlet->to, outlet->row + r, col, cols - col, sums);
    }
  }
}

// Only the least matrices repay inlining.
#if CARRY_M
#define JOB_FUNCTION LONG_FUNCTION
#else
#define JOB_FUNCTION HOLDS_ASSEMBLY
#endif

// `a` and `b` are where the job starts.
JOB_FUNCTION void compute_job(const Problem* restrict problem, const Job* restrict job,
                              const __global input_t* a, const __global input_t* b,
                              const Destination* restrict to, Copy* restrict copy,
                              __local lanes* carried) {
  const int cols = job->cols;
  const long a_pitch = problem->a.row_stride;
  // conj(x) y = conj(x conj(y)), so A can be taken as it is.
  const bool conjugate = PARTS == 2 && problem->a.conjugate;
  const bool is_one_block = CARRY_M == 0 || job->depth <= problem->step_k;
  Strip strip;
  strip.step = A_ALONG_K ? NEAR(problem->a.col_stride) : problem->a.col_stride;

  for (long left = job->depth;; left -= strip.depth) {
    const bool last = is_one_block || left <= problem->step_k;
    strip.depth = max((int)(last ? left : problem->step_k), 1);
    const Panel panels = panels_of(copy, b, &problem->b, cols, strip.depth,
                                   conjugate != (problem->b.conjugate != 0));
    aim_sweeps(&strip, a, &problem->a, to, cols);

    long top = 0;
    do {
      const int rows = up_to(MICRO_M, job->rows - top);
      strip.rows[0] = a + top * a_pitch;
      EACH (r, MICRO_M - 1) strip.rows[r + 1] = strip.rows[r] + (r + 1 < rows ? a_pitch : 0);
      const Outlet outlet = {.to = to,
                             .kept = carried + (is_one_block ? 0 : top * vectors_in(cols)),
                             .row = top,
                             .rows = rows,
                             .adds = left < job->depth,
                             .writes = is_one_block & STRAIGHT,
                             .conjugate = conjugate};
      multiply_strip(strip, panels, panel_step(&problem->b), cols, outlet);
      if (last && !outlet.writes) deliver_strip(&outlet, cols);
      strip.next_a.at += MICRO_M * a_pitch * sizeof(input_t);
      strip.next_c.at += MICRO_M * strip.next_c.pitch;
    } while ((top += MICRO_M) < job->rows);

    if (last) return;
    a += strip.depth * strip.step, b += strip.depth * problem->b.row_stride;
  }
}

#define ENTRIES_AHEAD (CARRY_M ? 1 : 64 / WIDTH)

// Up to 2 KiB of a matrix, as if it were dense.
INLINE void prefetch_matrix(const __global void* start, long bytes) {
  const int end = up_to(2048, bytes);
  int at = 0;
#pragma nounroll
  do PREFETCH((size_t)start + at);
  while ((at += 64) < end);
}

// No processor foresees where a list's next matrices lie, and AMD's do not follow masked loads.
INLINE void prefetch_entry(const Problem* problem, const __global input_t* a,
                           const __global input_t* b, __global output_t* c,
                           const __global bias_t* bias, long entry) {
  const long m = problem->m, n = problem->n, k = problem->k;
  prefetch_matrix(a + listed_a(problem, bias, entry) + LOCATE(problem->a, entry, 0, 0),
                  m * k * PARTS * sizeof *a);
  prefetch_matrix(b + listed_b(problem, bias, entry) + LOCATE(problem->b, entry, 0, 0),
                  k * n * PARTS * sizeof *b);
  prefetch_matrix(epilogue_at(problem, c, bias, entry, 0, 0).c, m * n * PARTS * sizeof *c);
}

__kernel ONE_THREAD void gemm(Problem problem, const __global input_t* a, const __global input_t* b,
                              __global output_t* c, const __global bias_t* bias,
                              __global uint* scratch EXTRA_BUFFERS) {
  __local lanes panels[COPY_B ? BLOCK_N / RUN * BLOCK_K * PARTS : 1];
  __local lanes carried[(CARRY_M ? CARRY_M : MICRO_M) * (BLOCK_N / RUN)];
  FIND_EXTRAS(problem);
  Copy copy = {panels};
  // To the scheduler, a bundle of neighbours in the batch is one entry. So finding the next small
  // matrix takes no division.
  const long tiles = problem.batch * problem.schedule.matrix_tiles.value;
  const long bundle = SPLIT_K ? 1 : CEIL_DIV(tiles, count_jobs(&problem));

  EACH_JOB (index, &problem) {
    Job job = job_at(&problem, index);
    const long stop = min((job.entry + 1) * bundle, problem.batch);
    for (job.entry *= bundle; job.entry < stop; ++job.entry) {
#if LISTED || !CARRY_M
      prefetch_entry(&problem, a, b, c, bias, min(job.entry + ENTRIES_AHEAD, problem.batch - 1));
#endif
      const __global input_t* own_a = a + listed_a(&problem, bias, job.entry);
      const __global input_t* own_b = b + listed_b(&problem, bias, job.entry);
      const Destination to = destination_at(&problem, c, bias, scratch, &job, 0, 0);
      compute_job(&problem, &job, own_a + LOCATE(problem.a, job.entry, job.row, job.first),
                  own_b + LOCATE(problem.b, job.entry, job.first, job.col), &to, &copy, carried);
      finish_job(&problem, c, bias, scratch, &job);
    }
  }
}
