// Moves a batch of matrices, bit for bit, into another layout. Work-items stride over the elements
// of lines along axis 0, lines along axis 1, and entries along axis 2. The host's side is
// src/gemm/arrangement.hpp.
//
// FROM_PANELS, TO_PANELS    whether that side is in panels. A copy's panels get their zeros too
// ITEM_LINES, ITEM_LENGTH   what a work-item moves at a time

// The rows of the views are the lines.
typedef struct {
  long lines, length, batch;
  View from, to;
} Arrangement;

#define PLACE(view, has_panels, entry, line, p)                                                  \
  (has_panels ? LOCATE(view, entry, 0, 0) + in_panels(line, view.row_stride, p, sizeof(input_t)) \
              : LOCATE(view, entry, line, p))

#define EACH_START(i, axis, each, end) \
  for (long i = get_global_id(axis) * each; i < end; i += get_global_size(axis) * each)

__kernel __attribute__((reqd_work_group_size(GROUP_LENGTH, GROUP_LINES, 1))) void arrange(
    const Arrangement job, const __global input_t* restrict from, __global input_t* restrict to) {
  const long square = 64 / sizeof(input_t);
  const long lines = TO_PANELS ? (job.lines + PANEL_LINES - 1) & -PANEL_LINES : job.lines;
  const long length = TO_PANELS ? (job.length + square - 1) & -square : job.length;
  EACH_START(entry, 2, 1, job.batch) {
    EACH_START(top, 1, ITEM_LINES, lines) {
      EACH_START(first, 0, ITEM_LENGTH, length) {
        for (long line = top; line < min(top + ITEM_LINES, lines); ++line) {
          const long end = min(first + ITEM_LENGTH, length);
          const long edge = line < job.lines ? clamp(job.length, first, end) : first;
          for (long p = first; p < edge; ++p) {
            EACH (part, PARTS) {
              to[PLACE(job.to, TO_PANELS, entry, line, p) + part] =
                  from[PLACE(job.from, FROM_PANELS, entry, line, p) + part];
            }
          }
          for (long p = edge; p < end; ++p) to[PLACE(job.to, TO_PANELS, entry, line, p)] = 0;
        }
      }
    }
  }
}
