// Adds up the sums of the spans of k, in a fixed order, and only then applies the epilogue.
//
// SPANS_IN_FLIGHT  how many a work-item reads at a time
// SHARING_ITEMS    0, or the size of a work-group whose items share out the spans if they are many

// From first to last. They lie `runs` apart.
INLINE lanes sum_of_spans(const __global lanes* partial, long runs, int spans) {
  lanes sums = 0;
  for (int left = spans; left > 0; left -= SPANS_IN_FLIGHT) {
    lanes read[SPANS_IN_FLIGHT];
    UNROLL(i, SPANS_IN_FLIGHT, read[i] = partial[min(i, left - 1) * runs]);
    UNROLL(i, SPANS_IN_FLIGHT, sums += i < left ? read[i] : (lanes)0);
    partial += SPANS_IN_FLIGHT * runs;
  }
  return sums;
}

__kernel void add_spans(Problem problem, const __global input_t* a, const __global input_t* b,
                        __global output_t* c, const __global bias_t* bias,
                        __global uint* scratch EXTRA_BUFFERS) {
  FIND_EXTRAS(problem);
#if TERMS == 3
  if (!terms_hold(&problem, scratch)) return;
#endif
  // Runs are counted in 32 bits. Mesa's 64-bit divisions would not fit Apple's registers.
  const uint across = problem.partials.row_stride / WIDTH;
  const uint in_tile = problem.partials.batch_stride / WIDTH;
  const long runs = (long)cut_tiles(&problem) * in_tile;
  const int spans = problem.schedule.spans;
#if SHARING_ITEMS
  // So many items take each run, and each of them every so-many-th span. As in span_sharers().
  const int shift = spans > 96 ? 4 : spans > 24 ? 2 : 0, sharers = 1 << shift;
  const int width = SHARING_ITEMS >> shift, id = get_local_id(0), share = id / width;
  __local lanes shares[SHARING_ITEMS];
  for (long first = get_group_id(0) * width; first < runs; first += get_num_groups(0) * width) {
    const long run = first + id % width;
#else
  const int shift = 0, sharers = 1, share = 0;
  for (long run = get_global_id(0); run < runs; run += get_global_size(0)) {
#endif
    const Job tile = job_at(&problem, whole_tiles(&problem) + (uint)run / in_tile);
    const int row = (uint)run % in_tile / across, col = (uint)run % across * RUN;
    const bool is_inside = run < runs && row < tile.rows && col < tile.cols;
    const __global lanes* partials =
        ALIGNED(const __global, lanes, (__global real*)scratch + problem.partials.offset);
    lanes sums = sum_of_spans(partials + share * runs + run, sharers * runs,
                              is_inside ? (spans - share + sharers - 1) >> shift : 0);
#if SHARING_ITEMS
    if (sharers > 1) {
      shares[id] = sums;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (share == 0)
        for (int other = 1; other < sharers; ++other) sums += shares[other * width + id];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
    if (share > 0 || !is_inside) continue;
    const Epilogue epilogue =
        epilogue_at(&problem, c, bias, tile.entry, tile.row + row, tile.col + col);
    // Mesa 22 gets up_to() of an int wrong, and would write whole runs over the edge of C.
    write_run(&epilogue, 0, 0, min((int)(tile.cols - col), RUN), sums, true);
  }
}
