// The jobs of a tile add up its spans of k within their launch. A kernel calls finish_job once a
// job has delivered all its sums.
//
// ADDS_IN_PAIRS  defined if k is split, unless add_spans.cl does this in a launch of its own

#ifndef ADDS_IN_PAIRS
#define finish_job(problem, c, bias, scratch, job)
#else
// Of two threads, the second to come sees all that the first wrote, and leaves the counter at 0.
INLINE bool comes_second(__global uint* counter) {
  FENCE();
  const bool is_second = atomic_xor(counter, 1) != 0;
  FENCE();
  return is_second;
}

// Neighbouring spans are added in pairs, then neighbouring pairs, and so on, each time by whoever
// comes second. So nobody waits, the order is fixed, and a late job has few tiles left to read.
INLINE void finish_job(const Problem* problem, __global output_t* c, const __global bias_t* bias,
                       __global uint* scratch, const Job* job) {
  const int spans = problem->schedule.spans;
  __global uint* counters = scratch + problem->counters / 4 + DEALER_COUNTERS + job->cut * spans;
  const Epilogue epilogue = epilogue_at(problem, c, bias, job->entry, job->row, job->col);
  for (int apart = 1;; apart *= 2) {
    Job left = *job, right = *job;
    left.span &= -2 * apart;
    right.span = left.span + apart;
    const bool is_paired = right.span < spans, is_root = 2 * apart >= spans;
    if (is_paired && !comes_second(counters + right.span)) return;
    if (!is_paired && !is_root) continue;

    const Destination own = destination_at(problem, c, bias, scratch, &left, 0, 0);
    const Destination other = destination_at(problem, c, bias, scratch, &right, 0, 0);
    for (long row = 0; row < job->rows; ++row) {
      for (int col = 0; col < job->cols; col += RUN) {
        __global lanes* sums = partial_sums_at(&own, row, col);
        const lanes both = is_paired ? *sums + *partial_sums_at(&other, row, col) : *sums;
        if (is_root) {
          write_run(&epilogue, row, col, up_to(RUN, job->cols - col), both, true);
        } else {
          *sums = both;
        }
      }
    }
    if (is_root) return;
  }
}
#endif
