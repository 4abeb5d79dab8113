// GEMM for CPUs where m or n is so small that packing the other operand would not pay. A job's
// sums stay in local memory until they are complete.

// Copies `depth` steps of the narrow operand as real lines, and fills up vectors and tiles with 0.
// A complex line x becomes conj(x) and i conj(x): their real dot products with a line y are the two
// parts of the sum of x y.
INLINE void pack_narrow(__local lanes* block, Side narrow, int depth) {
  const uint lines = narrow.extent * PARTS;
  const int runs = CEIL_DIV(depth, RUN);
#if NARROW_ALONG_K
  const int whole = narrow.along == PARTS ? depth / RUN : 0;
  for (uint line = 0; line < lines; line += PARTS, narrow.start += narrow.across) {
    for (int v = 0; v < runs; ++v) {
      const __global input_t* from = narrow.start + v * RUN * narrow.along;
      PREFETCH(from + narrow.across);
      const lanes run = v < whole
                            ? read_run(from, PARTS, RUN, !narrow.conjugate)
                            : read_run(from, narrow.along, depth - v * RUN, !narrow.conjugate);
      block[IN_BLOCK(line, v)] = run;
      if (PARTS == 2) block[IN_BLOCK(line + 1, v)] = times_i(run);
    }
  }
#else
  for (int v = 0; v < runs; ++v, narrow.start += RUN * narrow.along) {
    for (uint line = 0; line < lines; line += WIDTH) {
      lanes square[WIDTH];
      read_transposed(square, narrow.start + line / PARTS * narrow.across, narrow.along,
                      narrow.across, depth - v * RUN, (lines - line) / PARTS, narrow.conjugate);
      EACH (i, WIDTH) {
        if (line + i < lines) block[IN_BLOCK(line + i, v)] = square[i];
      }
    }
  }
#endif
  for (uint line = lines; line % MICRO_NARROW != 0; ++line)
    for (int v = 0; v < runs; ++v) block[IN_BLOCK(line, v)] = 0;
}

__kernel ONE_THREAD void gemm(const Problem problem, const __global input_t* a,
                              const __global input_t* b, __global output_t* c,
                              const __global bias_t* bias, __global uint* scratch) {
  __local lanes block[NARROW_BLOCK];
  __local lanes sums[SUMS(BLOCK_LINES, BLOCK_WIDE) + SPARE];

  EACH_JOB (index, &problem) {
    const Job job = job_at(&problem, index);
    const __global input_t* own_a = a + listed_a(&problem, bias, job.entry);
    const __global input_t* own_b = b + listed_b(&problem, bias, job.entry);
    Side wide = WIDE_A ? side_of_a(own_a, problem.a, &job) : side_of_b(own_b, problem.b, &job);
    Side narrow = WIDE_A ? side_of_b(own_b, problem.b, &job) : side_of_a(own_a, problem.a, &job);
    // x conj(y) = conj(conj(x) y), so the wide operand can be taken as it is.
    narrow.conjugate ^= wide.conjugate;
    const int lines = narrow.extent * PARTS;
    const int height = CEIL_DIV(lines, MICRO_NARROW) * MICRO_NARROW;
    const int breadth = CEIL_DIV(wide.extent, MICRO_WIDE) * MICRO_WIDE;

    for (int i = 0; i < SUMS(height, breadth); ++i) sums[i] = 0;
    for (long left = job.depth; left > 0; left -= problem.step_k) {
      const int depth = min(problem.step_k, left);
      pack_narrow(block, narrow, depth);
      multiply_block(sums, block, wide, lines, breadth, depth);
      narrow.start += depth * narrow.along;
      wide.start += depth * wide.along;
    }

    const Destination to = destination_at(&problem, c, bias, scratch, &job, 0, 0);
    for (int row = 0; row < job.rows; ++row) {
      for (int col = 0; col < job.cols; col += RUN) {
        const lanes run = sums_of_run(sums, height, breadth, row, col);
        deliver_run(&to, row, col, job.cols - col, conjugate_if(wide.conjugate, run));
      }
    }
    finish_job(&problem, c, bias, scratch, &job);
  }
}
