// Where a kernel's sums go. With SPLIT_K, k is cut into spans that work-groups take apart, and each
// span's sums go to a matrix of their own in the scratch, for add_spans.cl.

// The part of k that a span covers.
INLINE long span_start(const Problem* problem, long span) {
  return SPLIT_K ? span * problem->span_k : 0;
}

INLINE long span_length(const Problem* problem, long span) {
  const long left = problem->k - span_start(problem, span);
  return SPLIT_K && left > problem->span_k ? problem->span_k : left;
}

#if !SPLIT_K
typedef Target Outlet;

// The way out for the sums from some element on, whose column is a multiple of RUN.
INLINE Outlet outlet_at(const Problem* problem, __global output_t* c, const __global bias_t* bias,
                        __global uint* scratch, long span, long entry, long row, long col) {
  return target_at(problem, c, bias, entry, row, col);
}

// Takes the finished sums of a run that starts inside C.
INLINE void deliver_run(const Outlet* outlet, long row, int col, int count, lanes sums) {
  write_run(outlet, row, col, count, sums, true);
}
#else
// The rows of the partial sums are padded to whole runs.
typedef struct {
  __global real* first;
  long pitch;
} Outlet;

INLINE Outlet outlet_at(const Problem* problem, __global output_t* c, const __global bias_t* bias,
                        __global uint* scratch, long span, long entry, long row, long col) {
  const long at = LOCATE(problem->partials, span * problem->batch + entry, row, col);
  const Outlet outlet = {(__global real*)scratch + at, problem->partials.row_stride};
  return outlet;
}

INLINE void deliver_run(const Outlet* outlet, long row, int col, int count, lanes sums) {
  *(__global lanes*)(outlet->first + row * outlet->pitch + col * PARTS) = sums;
}
#endif
