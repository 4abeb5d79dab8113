// How GEMM is divided among the threads of a CPU. Each computes whole shares of the product, and
// needs nothing from any other.

// A block of one matrix of C, over one span of k.
typedef struct {
  long span, entry;
  long row, col, first;
  long rows, cols, depth;
} Share;

INLINE long count_shares(const Problem* problem) {
  return (SPLIT_K ? problem->spans : 1) * problem->batch * CEIL_DIV(problem->m, problem->group_m) *
         CEIL_DIV(problem->n, problem->group_n);
}

// A work-group takes shares that follow each other, as do their matrices in memory.
INLINE long first_share(const Problem* problem, long group) {
  const long shares = count_shares(problem), groups = get_num_groups(0);
  return shares / groups * group + min(shares % groups, group);
}

#define EACH_SHARE(index, problem)                           \
  for (long index = first_share(problem, get_group_id(0)),   \
            end = first_share(problem, get_group_id(0) + 1); \
       index < end; ++index)

INLINE Share share_at(const Problem* problem, long index) {
  const long down = CEIL_DIV(problem->m, problem->group_m);
  const long across = CEIL_DIV(problem->n, problem->group_n);
  const long matrix = index / across / down;
  Share share;
  share.span = SPLIT_K ? matrix / problem->batch : 0;
  share.entry = matrix - share.span * problem->batch;
  share.row = index / across % down * problem->group_m;
  share.col = index % across * problem->group_n;
  share.first = span_start(problem, share.span);
  share.rows = min(problem->group_m, problem->m - share.row);
  share.cols = min(problem->group_n, problem->n - share.col);
  share.depth = span_length(problem, share.span);
  return share;
}
