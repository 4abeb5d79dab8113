// GEMM for CPUs. A thread packs all that its job needs, which is at most BLOCK_N columns wide.
//
// CARRY_M  0 if C holds the partial sums between blocks of k. Else they stay in local memory, which
//          has room for so many rows.

#define EACH_SUM(r, v) \
  EACH (r, MICRO_M)    \
    EACH (v, VECTORS)

INLINE void multiply_step(lanes sums[MICRO_M][VECTORS], const __local real* sliver,
                          const __local lanes* panel, long p) {
  EACH (part, PARTS)
    EACH_SUM (r, v) {
      const lanes x = (lanes)sliver[IN_SLIVER(r, p) + part];
      sums[r][v] = MAD(x, panel[(p * PARTS + part) * VECTORS + v], sums[r][v]);
    }
}

// The micro-kernel. Its prefetches are spread out, since a burst of them would stall it. It steps
// pointers, not an index: where two threads share a core, each instruction saved shows.
INLINE void multiply(lanes sums[MICRO_M][VECTORS], const __local real* sliver,
                     const __local lanes* panel, int depth, const __global input_t* ahead,
                     long ahead_stride) {
  const __local lanes* const end = panel + depth / TURN_K * TURN_K * PARTS * VECTORS;
#pragma nounroll
  while (panel != end) {
    PREFETCH(ahead);
    EACH (p, TURN_K) multiply_step(sums, sliver, panel, p);
    ahead += TURN_K * ahead_stride;
    sliver += IN_SLIVER(0, TURN_K);
    panel += TURN_K * PARTS * VECTORS;
  }
#pragma nounroll
  for (int p = 0; p < depth % TURN_K; ++p) multiply_step(sums, sliver, panel, p);
}

#if SPLIT_K
// Hands over the tile at (row, col), of which `rows` x `cols` lie inside C. The span's partial sums
// take the place of C between blocks of k.
INLINE void deliver_tile(const Destination* to, long row, int col, int rows, int cols,
                         lanes sums[MICRO_M][VECTORS], bool add) {
  EACH_SUM (r, v) {
    if (r >= rows || v * RUN >= cols) continue;
    __global lanes* partial = partial_sums_at(to, row + r, col);
    partial[v] = add ? partial[v] + sums[r][v] : sums[r][v];
  }
}
#else
// Asks for the cache lines that end in a tile of C. Those that begin before it came with the last.
INLINE void prefetch_tile(const Epilogue* epilogue, long row, int col) {
  const __global output_t* end =
      epilogue->c + row * epilogue->c_row_stride + (col + MICRO_N) * PARTS - 1;
  const int line = 64 / sizeof(output_t);
  EACH (r, MICRO_M)
    EACH (i, (MICRO_N * PARTS + line - 1) / line) {
      PREFETCH(end + r * epilogue->c_row_stride - i * line);
    }
}

// Writes the tile at (row, col), of which `rows` x `cols` lie inside C.
INLINE void write_tile(const Epilogue* epilogue, long row, int col, int rows, int cols,
                       lanes sums[MICRO_M][VECTORS], bool last) {
  const bool whole = rows >= MICRO_M && cols >= MICRO_N && epilogue->c_col_stride == PARTS;
  const bool extras = HAS_BIAS || HAS_ACTIVATION;
  if (whole && !(last && extras)) {
    Epilogue dense = *epilogue;
    dense.c = c_at(epilogue, row, col);
    dense.c_col_stride = PARTS;
    // The branches are alike, but the compiler strips the first, the usual one, of all tests.
    if (dense.beta.re != 0 && is_real(dense.alpha) && is_real(dense.beta)) {
      EACH_SUM (r, v) sums[r][v] = finish_run(&dense, r, v * RUN, RUN, sums[r][v], false);
    } else {
      EACH_SUM (r, v) sums[r][v] = finish_run(&dense, r, v * RUN, RUN, sums[r][v], false);
    }
    // Stores go last: rows a multiple of 4 KiB apart look alike to the store buffer, and stall
    // loads.
    EACH_SUM (r, v) store_run(&dense, r, v * RUN, RUN, sums[r][v]);
    return;
  }
  // Indexing `sums` by a variable would keep it out of registers everywhere.
  lanes spilled[MICRO_M][VECTORS];
  EACH_SUM (r, v) spilled[r][v] = sums[r][v];
#pragma nounroll
  for (int r = 0; r < min(rows, MICRO_M); ++r) {
#pragma nounroll
    for (int j = 0; j < min(cols, MICRO_N); j += RUN) {
      write_run(epilogue, row + r, col + j, cols - j, spilled[r][j / RUN], last);
    }
  }
}
#endif

// `a` and `b` are where the job starts.
INLINE void compute_job(const Problem* problem, const Job* job, const __global input_t* a,
                        const __global input_t* b, Destination to, __local real* block_a,
                        __local lanes* block_b, __local lanes* carried) {
  const long rows = job->rows;
  const int cols = job->cols;
  const int panels = CEIL_DIV(cols, MICRO_N);

  for (long first = 0; first < job->depth; first += problem->step_k) {
    const int depth = min(problem->step_k, job->depth - first);
    const bool last = first + depth == job->depth;
    pack_b(block_b, b + first * problem->b.row_stride, problem->b, cols, depth);

    for (long top = 0; top < rows; top += BLOCK_M) {
      const int height = up_to(BLOCK_M, rows - top);
      const __global input_t* from =
          a + top * problem->a.row_stride + first * problem->a.col_stride;
      pack_a(block_a, from, problem->a, rows - top, depth);
      const __global input_t* next = top + BLOCK_M < rows
                                         ? from + BLOCK_M * problem->a.row_stride
                                         : a + (first + depth) * problem->a.col_stride;

      for (int i = 0; i * MICRO_M < height; ++i) {
        for (int j = 0; j < panels; ++j) {
          const long row = top + i * MICRO_M;
          const int col = j * MICRO_N;
#if !SPLIT_K
          if (!CARRY_M || last) prefetch_tile(&to, row, col);
#endif
          lanes sums[MICRO_M][VECTORS];
          EACH_SUM (r, v) sums[r][v] = 0;
#if CARRY_M
          __local lanes* carry = carried + row * (BLOCK_N / RUN) + j * MICRO_M * VECTORS;
          if (depth < job->depth)
            EACH_SUM (r, v) PREFETCH(&carry[r * VECTORS + v]);
#endif
          multiply(sums, block_a + i * SLIVER, block_b + j * PANEL, depth,
                   prefetch_start(next, problem->a, i, j, panels), problem->a.col_stride);
#if CARRY_M
          if (first > 0)
            EACH_SUM (r, v) sums[r][v] += carry[r * VECTORS + v];
          if (!last) {
            EACH_SUM (r, v) carry[r * VECTORS + v] = sums[r][v];
            continue;
          }
#endif
#if SPLIT_K
          deliver_tile(&to, row, col, height - i * MICRO_M, cols - col, sums,
                       !CARRY_M && first > 0);
#else
          write_tile(&to, row, col, height - i * MICRO_M, cols - col, sums, last);
#endif
        }
      }
    }
#if !CARRY_M && !SPLIT_K
    continue_from_c(&to);
#endif
  }
}

__kernel ONE_THREAD void gemm(const Problem problem, const __global input_t* a,
                              const __global input_t* b, __global output_t* c,
                              const __global bias_t* bias, __global uint* scratch) {
  __local lanes block_a[BLOCK_M / MICRO_M * SLIVER / WIDTH];
  __local lanes block_b[BLOCK_N / MICRO_N * PANEL];
  __local lanes carried[CARRY_M ? CARRY_M * (BLOCK_N / RUN) : 1];

  EACH_JOB (index, &problem) {
    const Job job = job_at(&problem, index);
    const __global input_t* own_a = a + listed_a(&problem, bias, job.entry);
    const __global input_t* own_b = b + listed_b(&problem, bias, job.entry);
    compute_job(&problem, &job, own_a + LOCATE(problem.a, job.entry, job.row, job.first),
                own_b + LOCATE(problem.b, job.entry, job.first, job.col),
                destination_at(&problem, c, bias, scratch, &job, 0, 0), (__local real*)block_a,
                block_b, carried);
  }
}
