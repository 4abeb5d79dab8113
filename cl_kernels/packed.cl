// GEMM for CPUs. A work-group of one item is one thread running plain vector code. It owns some
// rows and at most BLOCK_N columns of C and packs all that it needs, so threads share nothing.
//
// CARRY_M  0 if C holds the partial sums between blocks of k. Else they stay in local memory, which
//          has room for so many rows.

#define EACH_SUM(r, v) EACH(r, MICRO_M) EACH(v, VECTORS)

INLINE void multiply(lanes sums[MICRO_M][VECTORS], const __local real* sliver,
                     const __local lanes* panel, int depth) {
  _Pragma("unroll 4") for (long p = 0; p < depth; ++p) {
    EACH(part, PARTS) EACH_SUM(r, v) {
      const lanes x = (lanes)sliver[IN_SLIVER(r, p) + part];
      sums[r][v] = MAD(x, panel[(p * PARTS + part) * VECTORS + v], sums[r][v]);
    }
  }
}

// Writes the tile at (row, col), of which `rows` x `cols` lie inside C.
INLINE void write_tile(const Target* target, long row, int col, int rows, int cols,
                       lanes sums[MICRO_M][VECTORS], bool last) {
  const bool whole = rows >= MICRO_M && cols >= MICRO_N && target->c_col_stride == PARTS;
  if (whole && !(last && (HAS_BIAS || HAS_ACTIVATION))) {
    // All that could vary from run to run is settled here, which leaves straight vector code.
    Target dense = *target;
    dense.c += row * dense.c_row_stride + col * PARTS;
    dense.c_col_stride = PARTS;
    if (is_zero(dense.beta)) {
      EACH_SUM(r, v) write_run(&dense, r, v * RUN, RUN, sums[r][v], false);
    } else {
      EACH_SUM(r, v) write_run(&dense, r, v * RUN, RUN, sums[r][v], false);
    }
    return;
  }
  // Indexing `sums` by a variable would keep it out of registers everywhere.
  lanes spilled[MICRO_M][VECTORS];
  EACH_SUM(r, v) spilled[r][v] = sums[r][v];
  _Pragma("nounroll") for (int r = 0; r < min(rows, MICRO_M); ++r) {
    _Pragma("nounroll") for (int j = 0; j < min(cols, MICRO_N); j += RUN) {
      write_run(target, row + r, col + j, cols - j, spilled[r][j / RUN], last);
    }
  }
}

// vec_type_hint keeps Intel's runtime from vectorising across work-items as well.
__kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(lanes))) void gemm(
    const Problem problem, const __global input_t* a, const __global input_t* b,
    __global output_t* c, const __global bias_t* bias) {
  __local lanes block_a[(BLOCK_M / MICRO_M * SLIVER) / WIDTH];
  __local lanes block_b[BLOCK_N / MICRO_N * PANEL];
#if CARRY_M
  __local lanes carried[CARRY_M / MICRO_M][BLOCK_N / MICRO_N][MICRO_M][VECTORS];
#endif

  const long groups_m = (problem.m + problem.group_m - 1) / problem.group_m;
  const long groups_n = (problem.n + problem.group_n - 1) / problem.group_n;
  const long group = get_group_id(0), entry = group / groups_n / groups_m;
  const long first_row = group / groups_n % groups_m * problem.group_m;
  const long first_col = group % groups_n * problem.group_n;
  const long rows = min(problem.group_m, problem.m - first_row);
  const int cols = min(problem.group_n, problem.n - first_col);
  const int panels = (cols + MICRO_N - 1) / MICRO_N;
  const int lines_per_tile =
      (A_ALONG_K ? BLOCK_K / LINE + 1 : (BLOCK_M / LINE + 1) * BLOCK_K / BLOCK_M + 1) * MICRO_M / panels + 1;
  Target target = target_at(&problem, c, bias, entry, first_row, first_col);

  for (long first = 0; first < problem.k; first += problem.step_k) {
    const int depth = min(problem.step_k, problem.k - first);
    const bool last = first + depth == problem.k;
    pack_b(block_b, b + LOCATE(problem.b, entry, first, first_col), problem.b, cols, depth);

    for (long top = 0; top < rows; top += BLOCK_M) {
      const int height = up_to(BLOCK_M, rows - top);
      const __global input_t* from = a + LOCATE(problem.a, entry, first_row + top, first);
      pack_a((__local real*)block_a, from, problem.a, height, depth);

      for (int i = 0; i * MICRO_M < height; ++i) {
        for (int j = 0; j < panels; ++j) {
          const long row = top + i * MICRO_M;
          const int col = j * MICRO_N;
          prefetch_a(from + BLOCK_M * problem.a.row_stride, problem.a, i * panels + j, lines_per_tile);
          if (!CARRY_M || last) {
            const __global output_t* tile = target.c + row * target.c_row_stride + col * PARTS;
            EACH(r, MICRO_M) EACH(v, (VECTORS * WIDTH * sizeof(output_t) + 63) / 64 + 1) {
              PREFETCH(tile + r * target.c_row_stride + min(v * 64 / (int)sizeof(output_t), VECTORS * WIDTH - 1));
            }
          }
          lanes sums[MICRO_M][VECTORS];
          EACH_SUM(r, v) sums[r][v] = 0;
#if CARRY_M
          __local lanes (*carry)[VECTORS] = carried[top / MICRO_M + i][j];
          EACH_SUM(r, v) PREFETCH(&carry[r][v]);
#endif
          multiply(sums, (__local real*)block_a + i * SLIVER, block_b + j * PANEL, depth);
#if CARRY_M
          if (first > 0) EACH_SUM(r, v) sums[r][v] += carry[r][v];
          if (!last) {
            EACH_SUM(r, v) carry[r][v] = sums[r][v];
            continue;
          }
#endif
          write_tile(&target, row, col, height - i * MICRO_M, cols - col, sums, last);
        }
      }
    }
    if (!CARRY_M) target.beta.re = 1, target.beta.im = 0;
  }
}
