// What the kernels of all routines share: their jobs, and matrices of any storage.
//
// ITEMS       the size of a work-group
// FIXED_GRID  whether the number of work-groups is fixed; else each has one job
// PLAIN       whether every Region stores all its elements. That spares a job a third of its code

#ifndef PLAIN
#define PLAIN 0
#endif

#if FIXED_GRID
#define EACH_JOB(job, count)                                                 \
  for (long job = (count)*get_group_id(0) / get_num_groups(0),               \
            job##_end = (count) * (get_group_id(0) + 1) / get_num_groups(0); \
       job < job##_end; ++job)
#else
#define EACH_JOB(job, count) \
  for (long job = get_group_id(0), job##_once = 1; job##_once; job##_once = 0)
#endif

#if ITEMS == 1
#define KERNEL __kernel ONE_THREAD
#else
#define KERNEL KERNEL_IN_GROUPS(ITEMS, 1)
#endif

// a / b, for counts. A GPU takes hundreds of instructions for that in 64 bits. NVIDIA's and AMD's
// compilers look whether 32 would do. Mesa's would run those hundreds whatever a branch says, and
// spill for them, so there the long division is a loop.
#if MESA || defined(cl_intel_subgroups) && !CPU
INLINE long over(ulong a, ulong b) {
  if ((a | b) >> 32 == 0) return (uint)a / (uint)b;
  ulong times = 0;
#pragma nounroll
  for (int bit = 63; bit >= 0; --bit)
    if (a >> bit >= b) a -= b << bit, times |= 1UL << bit;
  return times;
}
#else
#define over(a, b) ((long)((a) / (b)))
#endif
#define ceil_over(a, b) over((a) + (b)-1, b)

// Blocks come from the two ends in turn, so that any run of them has its share of a triangle.
INLINE long from_both_ends(long turn, long blocks) {
  return turn % 2 == 0 ? turn / 2 : blocks - 1 - turn / 2;
}

// As in src/core/structure.hpp, but the offset, the strides and the growths count reals.
typedef struct {
  View view;
  long rows, cols;
  long below, above;
  long row_growth, col_growth;
  long unit_diagonal;
} Region;

INLINE long first_col(const Region* region, long row) {
  return PLAIN ? 0 : max(row - region->below, 0L);
}

INLINE long end_col(const Region* region, long row) {
  return PLAIN ? region->cols : min(row + region->above + 1, region->cols);
}

INLINE bool holds(const Region* region, long row, long col) {
  return row - col <= region->below && col - row <= region->above;
}

INLINE long locate(const Region* region, long entry, long row, long col) {
  if (PLAIN) return LOCATE(region->view, entry, row, col);
  return LOCATE(region->view, entry, row, col) + region->row_growth * (row * (row + 1) / 2) +
         region->col_growth * (col * (col + 1) / 2);
}
