// Copies a batch of matrices of any format into another type. Work-items stride over runs along
// axis 0, lines along axis 1, and entries along axis 2. The host's side is src/gemm/conversion.hpp.
//
// FORMAT                     what is read; OUTPUT is what is written
// SCALED                     whether it has scales
// SCALE_LINES, SCALE_LENGTH  the lines, and the elements of each, that share one; 0 for all
// TO_ALIGNED                 whether the copy's lines are whole, aligned runs

// The rows of the views are the lines.
typedef struct {
  long lines, length, batch;
  View from, scales, to;
} Conversion;

INLINE lanes scales_of(const View* view, const __global float* scales, long entry, long line,
                       long p, int count) {
  scales += LOCATE(*view, entry, SCALE_BLOCK(line, SCALE_LINES), 0);
  if (SCALE_LENGTH % RUN == 0) return scales[SCALE_BLOCK(p, SCALE_LENGTH) * view->col_stride];
  LANE_BY_LANE lanes each = 0;
  UNROLL(i, RUN,
         each[i] = scales[SCALE_BLOCK(p + min(i, count - 1), SCALE_LENGTH) * view->col_stride]);
  return each;
}

__kernel __attribute__((reqd_work_group_size(GROUP_RUNS, GROUP_LINES, 1))) void convert(
    const Conversion job, const __global uchar* restrict from,
    const __global float* restrict scales, __global output_t* restrict to) {
  for (long entry = get_global_id(2); entry < job.batch; entry += get_global_size(2)) {
    for (long line = get_global_id(1); line < job.lines; line += get_global_size(1)) {
      for (long p = get_global_id(0) * RUN; p < job.length; p += get_global_size(0) * RUN) {
        const int count = up_to(RUN, job.length - p);
        lanes x = JOIN(decode_, FORMAT)(from, LOCATE(job.from, entry, line, 0), job.from.col_stride,
                                        p, count);
        if (SCALED) x *= scales_of(&job.scales, scales, entry, line, p, count);
        __global output_t* own = to + LOCATE(job.to, entry, line, p);
        if (TO_ALIGNED) {
          *ALIGNED(__global, output_lanes, own) = JOIN(narrow_, OUTPUT)(x);
        } else {
          write_output(own, job.to.col_stride, count, JOIN(narrow_, OUTPUT)(x));
        }
      }
    }
  }
}
