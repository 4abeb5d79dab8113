// The scales of blocks of A and B.
//
// A_BLOCK_SCALES                whether A has scales that the epilogue cannot apply; likewise B
// A_SCALE_OUTER, A_SCALE_DEPTH  the rows and the steps of k that share one; likewise B's columns

// Which of the blocks of scales a position is in. A length of 0 stands for the whole side.
#define SCALE_BLOCK(position, length) \
  ((length) > 0 ? (long)((ulong)(position) / ((length) + !(length))) : 0)

#ifdef A_FORMAT
INLINE float block_scale_of_a(const Problem* problem, long entry, long row, long p) {
#if A_BLOCK_SCALES
  return *EXTRA_AT(const float, problem->a_scales, entry, SCALE_BLOCK(row, A_SCALE_OUTER),
                   SCALE_BLOCK(p, A_SCALE_DEPTH));
#else
  return 1;
#endif
}

INLINE float block_scale_of_b(const Problem* problem, long entry, long col, long p) {
#if B_BLOCK_SCALES
  return *EXTRA_AT(const float, problem->b_scales, entry, SCALE_BLOCK(p, B_SCALE_DEPTH),
                   SCALE_BLOCK(col, B_SCALE_OUTER));
#else
  return 1;
#endif
}
#endif
