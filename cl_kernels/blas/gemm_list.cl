// Moves the matrices of a list into a strided batch, and the batch's sums back out. Both sweep over
// matrices that lie along their rows, and the runs of a team interleave.

typedef struct {
  long offsets[3];  // of A, B and C, in reals
  Scalar alpha, beta;
} Entry;

typedef struct {
  Sweep sweep;
  View listed, batch;
  long operand;      // which of the offsets
  long first_entry;  // that of the batch's first matrix
} Move;

#define EACH_RUN(row, col, patch, team)                           \
  for (long row = patch.row; row < patch.row + patch.rows; ++row) \
    for (long col = patch.col + patch.member; col < patch.end_col; col += team * RUN)

#if GATHER

KERNEL void gather(const Move move, const __global Entry* entries, const __global input_t* listed,
                   __global output_t* batch) {
  const int team = TEAM(move.sweep);
  EACH_JOB (job, move.sweep.jobs) {
    Patch patch;
    if (!find_patch(&move.sweep, job, &patch)) continue;
    const long offset = entries[move.first_entry + patch.entry].offsets[move.operand];
    EACH_RUN (row, col, patch, team) {
      const int count = run_before(patch.end_col, col, team);
      write_output(batch + LOCATE(move.batch, patch.entry, row, col), team * PARTS, count,
                   read_input(listed + (offset + LOCATE(move.listed, 0, row, col)),
                              team * move.listed.col_stride, count));
    }
  }
}

#else

// C = alpha * sums + beta * C. With alpha = 0 there are no sums.
KERNEL void scatter(const Move move, const __global Entry* entries, __global output_t* listed,
                    const __global input_t* batch) {
  const int team = TEAM(move.sweep);
  EACH_JOB (job, move.sweep.jobs) {
    Patch patch;
    if (!find_patch(&move.sweep, job, &patch)) continue;
    const Entry entry = entries[move.first_entry + patch.entry];
    EACH_RUN (row, col, patch, team) {
      const int count = run_before(patch.end_col, col, team);
      lanes product = 0;
      if (!is_zero(entry.alpha)) {
        const __global input_t* sums = batch + LOCATE(move.batch, patch.entry, row, col);
        product = scale_add(entry.alpha, read_run(sums, team * PARTS, count, false), product);
      }
      add_run(listed + (entry.offsets[2] + LOCATE(move.listed, 0, row, col)),
              team * move.listed.col_stride, count, move.listed.conjugate, product, entry.beta);
    }
  }
}

#endif
