// How a CPU's thread goes through a matrix of any storage. It lies along its rows, or *lines*,
// whose columns are *places*. A *panel* is a few lines, taken side by side in runs that start at
// the same places. Where a run crosses the edge of what a line stores, a mask keeps the rest from
// being read, written or summed. So no NaN or Inf can stray.
//
// PANEL  the lines in a whole panel
// BLOCK  the most places that a thread takes at a time. What it needs of vectors there is in local
//        memory, whatever their type and stride

#define RUNS (BLOCK / RUN)  // in a block

// Unlike PREFETCH, into the level-1 cache: what is asked for is used at once.
#ifdef CLANG_FOR_CPU
#define FETCH(address) __builtin_prefetch((const void*)(size_t)(address), 0, 3)
#else
#define FETCH(address)
#endif

// As line i is read at a place, first + place * step + i * apart is prefetched. From the place
// `turn` on, that is further by a `jump`.
typedef struct {
  long first, step, apart;
  long turn, jump;
} Ahead;

typedef struct {
  long lines[PANEL];     // where each has its place 0, which it need not store
  long step;             // from place to place
  int first, end;        // of the places that any of the lines stores
  int inner, inner_end;  // of the runs that all store whole
  int left, right;       // the first line's edges. Each further line's are one place on
  Ahead ahead;
} Panel;

// Long lines are streams of their own, which go on with the panel that lies `lead` lines on. Short
// ones ask for that panel at once. If they follow each other without gaps, they do so in the order
// of the memory, which the processor's own prefetcher then carries on.
INLINE Ahead ahead_of(const Panel* panel, long pitch, long growth, long lead) {
  const int length = panel->end - panel->first, near = 16 * LINE;
  const long next = lead * (pitch + growth * (lead >> 1) + (panel->left > 0) * PARTS);
  Ahead ahead = {panel->lines[0] + near * PARTS, PARTS, pitch, panel->end - near,
                 next - length * PARTS};
  if (length > 4 * near) return ahead;
  ahead.first = panel->lines[0] + next, ahead.jump = 0;
  if (pitch > (length + RUN) * PARTS) return ahead;
  ahead.first -= (PANEL - 1) * PARTS * panel->first;
  ahead.step = PANEL * PARTS, ahead.apart = WIDTH;
  return ahead;
}

// The part within `places` of `count` lines from `line` on. Its places are counted from `origin`.
INLINE Panel panel_of(const Region* a, long entry, long line, int count, Range places, long origin,
                      long lead) {
  Panel panel;
  const long pitch = a->view.row_stride + a->row_growth * (line + 1);
  panel.lines[0] = LOCATE(a->view, entry, line, origin) + a->row_growth * (line * (line + 1) >> 1);
  UNROLL(i, PANEL - 1, panel.lines[i + 1] = panel.lines[i] + pitch + i * a->row_growth);
  panel.step = CONTIGUOUS ? PARTS : a->view.col_stride;
  panel.left = min(max(line - a->below - origin, -(long)PANEL), (long)BLOCK);
  panel.right = min(max(line + a->above + 1 - origin, -(long)PANEL), (long)BLOCK);
  const int first = places.first - origin, end = places.end - origin;
  panel.first = max(panel.left, first);
  panel.end = min(panel.right + count - 1, end);
  panel.inner = (max(panel.left + count - 1, first) + RUN - 1) & -RUN;
  panel.inner_end = min(panel.right, end) & -RUN;
  panel.ahead = ahead_of(&panel, pitch, a->row_growth, lead);
  return panel;
}

// The statement has the run's first place in `at`, and a constant `edge`.
#define EACH_RUN(panel, statement)                                              \
  _Pragma("nounroll") for (long at = (panel).first & -RUN; at < (panel).end;) { \
    if (at == (panel).inner) {                                                  \
      _Pragma("nounroll") for (; at < (panel).inner_end; at += RUN) {           \
        const bool edge = false;                                                \
        statement;                                                              \
      }                                                                         \
      if (at >= (panel).end) break;                                             \
    }                                                                           \
    const bool edge = true;                                                     \
    statement;                                                                  \
    at += RUN;                                                                  \
  }

// The statement has the first of a panel's lines in `line`, and their constant `count`. Lines that
// fill no panel come last, one by one.
#define EACH_PANEL(lines, forwards, statement)                      \
  _Pragma("nounroll") for (long left = size_of(lines); left > 0;) { \
    if (left >= PANEL) {                                            \
      ONE_PANEL(lines, forwards, PANEL, statement)                  \
    } else {                                                        \
      ONE_PANEL(lines, forwards, 1, statement)                      \
    }                                                               \
  }
#define ONE_PANEL(lines, forwards, size, statement)                                 \
  const int count = size;                                                           \
  const long line = (forwards) ? (lines).end - left : (lines).first + left - count; \
  statement;                                                                        \
  left -= count;

// The lanes of a run that line i stores.
INLINE flags stored_by(const Panel* panel, int i, int at) {
  FLAG each[WIDTH];
  UNROLL(lane, WIDTH, each[lane] = lane / PARTS);
  const flags places = WIDE(vload)(0, each) + (flags)at;
  const flags within = (places >= (flags)panel->first) & (places < (flags)panel->end);
  return within & (places - (flags)panel->left >= (flags)i) &
         (places - (flags)panel->right < (flags)i);
}

INLINE lanes read_line(const __global input_t* a, const Panel* panel, int i, long at, bool edge) {
  const __global input_t* const from = a + panel->lines[i] + at * panel->step;
  const Ahead ahead = panel->ahead;
  if (CONTIGUOUS)
    FETCH(a + ahead.first + at * ahead.step + (at < ahead.turn ? 0 : ahead.jump) + i * ahead.apart);
  return widen_input(edge ? read_chosen(from, panel->step, stored_by(panel, i, at))
                          : read_input(from, panel->step, RUN));
}

// One element, by a load of its own size.
#define ELEMENT_AT(role, from, conjugate) \
  first_of(conjugate_if(conjugate, widen_##role(read_##role(from, 0, 1))))

// What the runs of a matrix are multiplied by. It takes the signs of a complex product, and those
// of the matrix's conjugation, so that the loops over the matrix have neither.
typedef struct {
  lanes straight, crossed;
} Factor;

INLINE Factor factor_of(lanes x, bool conjugate_matrix) {
  Factor factor;
  factor.straight = factor.crossed = x;
  if (PARTS == 1) return factor;
  SET_ODD(factor.straight, x.even);
  SET_EVEN(factor.crossed, x.odd);
  factor.straight *= conjugate_if(conjugate_matrix, (lanes)1);
  factor.crossed *= conjugate_matrix ? (lanes)1 : -conjugate_if(true, (lanes)1);
  return factor;
}

INLINE lanes add_times(lanes sum, lanes a, Factor factor) {
  sum = MAD(a, factor.straight, sum);
  if (PARTS == 1) return sum;
  lanes crossed = a;
  SET_EVEN(crossed, a.odd);
  SET_ODD(crossed, a.even);
  return MAD(crossed, factor.crossed, sum);
}

// Copies `places` of a vector, in whole runs counted from `origin`.
INLINE void stage(__local lanes* to, const __global output_t* x, View view, long entry,
                  Range places, long origin) {
  for (long at = (places.first - origin) & -RUN; origin + at < places.end; at += RUN) {
    const output_lanes stored = read_output(x + LOCATE(view, entry, origin + at, 0),
                                            view.row_stride, up_to(RUN, places.end - origin - at));
    to[at / RUN] = conjugate_if(view.conjugate, widen_output(stored));
  }
}

// A range of lines or places, and all that lies so far before or after one of them.
INLINE Range widened(Range some, long before, long after) {
  return range(some.first - max(before, 0L), some.end + max(after, 0L));
}
