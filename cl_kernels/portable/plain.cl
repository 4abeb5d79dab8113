// The last resort: one element of C per work-item, with no local memory and in any format. With k =
// 0 it reads neither A nor B.
//
// GROUP_M, GROUP_N  the work-items of a group, down and across C

#ifdef A_FORMAT
INLINE lanes sum_of(const Problem* problem, const __global uchar* a, const __global uchar* b,
                    const Job* job, long row, long col) {
  float sum = 0;
  for (long p = 0; p < problem->k; p += RUN) {
    const int count = up_to(RUN, problem->k - p);
    const lanes x = run_of_a(problem, a, job->entry, row, p, count);
    const lanes y = run_of_b(problem, b, job->entry, col, p, count);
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
    read_element(x, a + LOCATE(problem->a, job->entry, row, p), problem->a.conjugate);
    read_element(y, b + LOCATE(problem->b, job->entry, p, col), problem->b.conjugate);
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
