// The last resort: one element of C per work-item, with no local memory and in any format. With k =
// 0 it reads neither A nor B.
//
// GROUP_M, GROUP_N          the work-items of a group, down and across C
// A_IN_PANELS, B_IN_PANELS  if so, the bytes of that operand's elements; else 0

INLINE long place_in_a(const View* a, long entry, long row, long p) {
  if (!A_IN_PANELS) return LOCATE(*a, entry, row, p);
  return LOCATE(*a, entry, 0, 0) + in_panels(row, a->row_stride, p, A_IN_PANELS);
}

INLINE long place_in_b(const View* b, long entry, long col, long p) {
  if (!B_IN_PANELS) return LOCATE(*b, entry, p, col);
  return LOCATE(*b, entry, 0, 0) + in_panels(col, b->col_stride, p, B_IN_PANELS);
}

#ifdef A_FORMAT
// Panels have no runs.
#define READ_RUN(x, side, SIDE, line)                                               \
  LANE_BY_LANE lanes x = 0;                                                         \
  if (SIDE##_IN_PANELS) {                                                           \
    UNROLL(i, RUN, {                                                                \
      const long at = place_in_##side(&problem->side, job->entry, line, p + i);     \
      x[i] = JOIN(decode_, SIDE##_FORMAT)(side, at, 0, 0, 0, i < count, false).s0 * \
             block_scale_of_##side(problem, job->entry, line, p);                   \
    });                                                                             \
  } else {                                                                          \
    x = run_of_##side(problem, side, job->entry, line, p, count);                   \
  }

INLINE lanes sum_of(const Problem* problem, const __global uchar* a, const __global uchar* b,
                    const Job* job, long row, long col) {
  float sum = 0;
  for (long p = 0; p < problem->k; p += RUN) {
    const int count = up_to(RUN, problem->k - p);
    READ_RUN(x, a, A, row);
    READ_RUN(y, b, B, col);
    UNROLL(i, RUN, if (i < count) sum = MAD(x[i], y[i], sum));
  }
  return (lanes)(sum, 0, 0, 0);
}
#else
INLINE void read_element(real* to, const __global input_t* from, bool conjugate) {
  WIDE(vstore)(conjugate_if(conjugate, widen_input(read_input(from, 0, 1))), 0, to);
}

INLINE lanes sum_of(const Problem* problem, const __global input_t* a, const __global input_t* b,
                    const Job* job, long row, long col) {
  real sum[WIDTH];
  WIDE(vstore)((lanes)0, 0, sum);
  for (long p = job->first; p < job->first + job->depth; ++p) {
    real x[WIDTH], y[WIDTH];
    read_element(x, a + place_in_a(&problem->a, job->entry, row, p), problem->a.conjugate);
    read_element(y, b + place_in_b(&problem->b, job->entry, col, p), problem->b.conjugate);
    accumulate(sum, x, y);
  }
  return WIDE(vload)(0, sum);
}
#endif

__kernel __attribute__((reqd_work_group_size(GROUP_N, GROUP_M, 1))) void gemm(
    Problem problem, const __global input_t* a, const __global input_t* b, __global output_t* c,
    const __global bias_t* bias, const __global uint* scratch EXTRA_BUFFERS) {
  FIND_EXTRAS(problem);
  // A job is a whole matrix or group, over which the work-items of a layer stride.
  EACH_JOB (index, &problem) {
    const Job job = job_at(&problem, index);
    const __global input_t* own_a = a + listed_a(&problem, bias, job.entry);
    const __global input_t* own_b = b + listed_b(&problem, bias, job.entry);
    for (long row = job.row + get_global_id(1); row < job.row + job.rows;
         row += get_global_size(1)) {
      for (long col = get_global_id(0); col < job.cols; col += get_global_size(0)) {
        const lanes sum = sum_of(&problem, own_a, own_b, &job, row, col);
        const Epilogue epilogue = epilogue_at(&problem, c, bias, job.entry, row, col);
        write_run(&epilogue, 0, 0, 1, sum, true);
      }
    }
  }
}
