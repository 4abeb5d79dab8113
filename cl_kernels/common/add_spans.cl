// Adds up the sums of the spans of k, from first to last, and only then applies the epilogue.
//
// SPANS_IN_FLIGHT  how many a work-item reads at a time

__kernel void add_spans(const Problem problem, const __global input_t* a, const __global input_t* b,
                        __global output_t* c, const __global bias_t* bias, __global uint* scratch) {
#if TERMS == 3
  if (!terms_hold(&problem, scratch)) return;
#endif
  // Runs are counted in 32 bits. Mesa's 64-bit divisions would not fit Apple's registers.
  const uint across = problem.partials.row_stride / WIDTH;
  const uint in_tile = problem.partials.batch_stride / WIDTH;
  const long runs = (long)cut_tiles(&problem) * in_tile;
  for (long run = get_global_id(0); run < runs; run += get_global_size(0)) {
    const Job tile = job_at(&problem, whole_tiles(&problem) + (uint)run / in_tile);
    const int row = (uint)run % in_tile / across, col = (uint)run % across * RUN;
    if (row >= tile.rows || col >= tile.cols) continue;
    const __global lanes* partial =
        ALIGNED(const __global, lanes, (__global real*)scratch + problem.partials.offset) + run;
    lanes sums = 0;
    for (int left = problem.schedule.spans; left > 0; left -= SPANS_IN_FLIGHT) {
      lanes read[SPANS_IN_FLIGHT];
      UNROLL(i, SPANS_IN_FLIGHT, read[i] = partial[min(i, left - 1) * runs]);
      UNROLL(i, SPANS_IN_FLIGHT, sums += i < left ? read[i] : (lanes)0);
      partial += SPANS_IN_FLIGHT * runs;
    }
    const Epilogue epilogue =
        epilogue_at(&problem, c, bias, tile.entry, tile.row + row, tile.col + col);
    write_run(&epilogue, 0, 0, up_to(RUN, tile.cols - col), sums, true);
  }
}
