// GEMM for CPUs where m or n is so small that packing the other operand would not pay. A job's
// sums stay in local memory until they are complete. The parts before this one bring pack_narrow,
// multiply_block, finish_sums and sums_of_run, for one kind of instruction and layout.

__kernel ONE_THREAD void gemm(Problem problem, const __global input_t* a, const __global input_t* b,
                              __global output_t* c, const __global bias_t* bias,
                              __global uint* scratch EXTRA_BUFFERS) {
  __local factors block[NARROW_BLOCK];
  __local lanes sums[SUMS(BLOCK_LINES, BLOCK_WIDE) + SPARE];
  FIND_EXTRAS(problem);
  Side copied = {0};

#if USES_TILES
  acquire_tiles();
#endif
  EACH_JOB (index, &problem) {
    const Job job = job_at(&problem, index);
    if (is_void(&job)) continue;
    const __global input_t* own_a = a + listed_a(&problem, bias, job.entry);
    const __global input_t* own_b = b + listed_b(&problem, bias, job.entry);
    Side wide = WIDE_A ? side_of_a(own_a, problem.a, &job) : side_of_b(own_b, problem.b, &job);
    Side narrow = WIDE_A ? side_of_b(own_b, problem.b, &job) : side_of_a(own_a, problem.a, &job);
    // x conj(y) = conj(conj(x) y), so the wide operand can be taken as it is.
    narrow.conjugate ^= wide.conjugate;
    const bool has_copy = narrow.start == copied.start && narrow.extent == copied.extent &&
                          narrow.depth == copied.depth && narrow.depth <= problem.step_k;
    copied = narrow;
    const int lines = narrow.extent * PARTS + IS_LIFTED;
    const int height = CEIL_DIV(lines, MICRO_NARROW) * MICRO_NARROW;
    const int breadth = CEIL_DIV(wide.extent, MICRO_WIDE) * MICRO_WIDE;

    for (int i = 0; i < SUMS(height, breadth); ++i) sums[i] = 0;
    for (; wide.depth > 0; wide.depth -= problem.step_k) {
      const int depth = min(problem.step_k, wide.depth);
      if (!has_copy) pack_narrow(block, narrow, lines, depth);
      multiply_block(sums, block, wide, lines, breadth, depth);
      narrow.start += depth * narrow.along;
      wide.start += depth * wide.along;
    }
    finish_sums(sums, lines, breadth);

    const Destination to = destination_at(&problem, c, bias, scratch, &job, 0, 0);
    for (int row = 0; row < job.rows; ++row) {
      for (int col = 0; col < job.cols; col += RUN) {
        const lanes run = sums_of_run(sums, height, breadth, row, col);
        deliver_run(&to, row, col, job.cols - col, conjugate_if(wide.conjugate, run));
      }
    }
    finish_job(&problem, c, bias, scratch, &job);
  }
#if USES_TILES
  release_tiles();
#endif
}
