// Which work-group computes which part of the product. A job is one tile of one matrix of C, over
// one span of k. Tiles are numbered matrix by matrix, and then along bands of rows. The jobs of
// whole tiles come first, and then those of the cut ones, span by span. The host's side is
// src/gemm/scheduler.hpp.
//
// SPLIT_K       whether tiles are cut into spans
// STREAM_K      whether some are left whole even so
// TAPER         1 if entries start later and later in k, -1 if they end later and later, or 0
// GROUPED       whether the entries are groups of A's rows, whose offsets only the device knows
// JOB_M, JOB_N  a tile's extents, or 0 if they follow the problem's size and come with it
// GRAIN_M       if not 0, tiles share C's rows evenly, in multiples of this; GRAIN_N likewise
// JOB_BITS      32 or 64: the width of a job's number, and of its tile's extents
// BAND          the rows of tiles in a band
// ASSIGNMENT    which jobs a work-group takes: one of the four below
// TEAMS         how many it has in hand at once

// One job. The GPU starts a new work-group wherever one has ended, and so balances the load.
#define ONE_EACH 1
// Every n-th. Work-groups that stay can load the next tile while they write the last, and those in
// flight still have neighbouring jobs.
#define STRIDED 2
// Jobs that follow each other, as their matrices do in memory. This suits a CPU: see dealer.cl.
#define CONSECUTIVE 3
// A job is a whole matrix. All work-groups in a layer of the grid, across axis 2, share every n-th.
// Finding it takes no division, which a work-item with a single element of C could not afford.
#define BY_LAYERS 4

// A GPU divides 32 bits several times as fast as 64.
#if JOB_BITS == 32
typedef uint job_index;
typedef int job_extent;
#else
typedef long job_index;
typedef long job_extent;
#endif

typedef struct {
  job_index span, entry;
  job_index cut;          // its tile's number among the cut ones, or WHOLE
  long row, col, first;   // where it starts in C, and in k
  job_extent rows, cols;  // those inside C
  long depth;             // its steps of k
} Job;

#define WHOLE ((job_index)(-1))

INLINE bool is_cut(const Job* job) { return STREAM_K ? job->cut != WHOLE : SPLIT_K; }

// Whether the groups have left it no rows. A team must go through the motions even so.
INLINE bool is_void(const Job* job) { return (GROUPED & (TEAMS == 1)) ? job->rows == 0 : false; }

// ---- From a job's number to its place ----

INLINE job_extent tile_height(const Problem* problem) { return JOB_M ? JOB_M : problem->job_m; }
INLINE job_extent tile_width(const Problem* problem) { return JOB_N ? JOB_N : problem->job_n; }
INLINE job_index tiles_along(long extent, job_extent tile) { return (extent + tile - 1) / tile; }

INLINE job_index count_jobs(const Problem* problem) { return problem->schedule.jobs; }
INLINE job_index cut_tiles(const Problem* problem) { return problem->schedule.cut_tiles.value; }
INLINE job_index whole_tiles(const Problem* problem) {
  return STREAM_K ? problem->schedule.whole_tiles : 0;
}

// Leaves the remainder. A GPU would take some 200 cycles for each true division.
INLINE job_index take_quotient(job_index* number, const Divisor* by) {
#if JOB_BITS == 32
  const job_index quotient = (ulong)*number * (uint)by->inverse >> (uint)(by->inverse >> 32);
#else
  const job_index quotient = *number / by->value;
#endif
  *number -= quotient * (job_index)by->value;
  return quotient;
}

INLINE job_extent cut_off(job_extent tile, long left) { return left < tile ? left : tile; }

// Places a tile along a side of C. The low half of `even` is the grains that each tile has, and its
// high half is how many of the first tiles have one more.
INLINE void share_evenly(long* start, job_extent* length, uint tile, long even, int grain) {
  const uint each = even, longer = even >> 32;
  *start = (long)(tile * each + min(tile, longer)) * grain;
  *length = (each + (tile < longer)) * grain;
}

// How far a search through the groups has come: to a group, the rows of tiles before it, and its
// first row. A work-group that keeps one reads each offset about once.
typedef struct {
  int group;
  uint tiles_before;
  int first;
} Cursor;

#if GROUPED
// An offset counts as at least the one before and at most m, so groups stay apart and inside.
INLINE int offset_at(const Problem* problem, int group, int before) {
  return clamp(*EXTRA_AT(const int, problem->offsets, 0, group, 0), before, (int)problem->m);
}

// Each group's rows start a tile, and its tiles are numbered as a matrix's are. The host has
// allowed for the most tiles that there can be, and those left over have no rows.
INLINE void place_in_groups(const Problem* problem, job_index index, Cursor* at, Job* job) {
  const uint height = tile_height(problem);
  uint down = take_quotient(&index, &problem->schedule.matrix_tiles), tiles = 0;
  if (at->group == 0 || down < at->tiles_before)
    at->group = at->tiles_before = 0, at->first = offset_at(problem, 0, 0);
  int end = 0;
  for (; at->group < (int)problem->batch; ++at->group) {
    end = offset_at(problem, at->group + 1, at->first);
    tiles = ((uint)(end - at->first) + height - 1) / height;
    if (down - at->tiles_before < tiles) break;
    at->tiles_before += tiles, at->first = end;
  }
  job->entry = job->row = job->col = job->rows = 0;
  job->cols = tile_width(problem);
  if (at->group == (int)problem->batch) return;
  down -= at->tiles_before;
  const uint band = down / BAND * BAND, band_rows = min(tiles - band, (uint)BAND);
  index += down % BAND * (job_index)problem->schedule.across;
  job->entry = at->group;
  job->row = at->first + (long)(band + index % band_rows) * height;
  job->col = (long)(index / band_rows) * tile_width(problem);
  job->rows = cut_off(height, end - job->row);
}
#endif

// The numbers go down each column of a band, and back and forth from band to band. So a GPU's jobs
// in flight, and the next, share what is in its level-2 cache. A BAND of 1 is C's own order.
INLINE Job job_from(const Problem* problem, job_index index, Cursor* cursor) {
  const Schedule* schedule = &problem->schedule;
  Job job;
  job.span = 0, job.cut = WHOLE;
  if (SPLIT_K && index >= whole_tiles(problem)) {
    index -= whole_tiles(problem);
    job.span = take_quotient(&index, &schedule->cut_tiles);
    job.cut = index;
    index += whole_tiles(problem);
  }
#if GROUPED
  place_in_groups(problem, index, cursor, &job);
#else
  job.entry = index;
  job_index down = 0, across = 0;
  if (ASSIGNMENT != BY_LAYERS) {
    job.entry = take_quotient(&index, &schedule->matrix_tiles);
    const job_index band = take_quotient(&index, &schedule->band_tiles);
    if (BAND == 1 || band < (job_index)schedule->full_bands) {
      across = index / BAND, index %= BAND;
    } else {
      across = take_quotient(&index, &schedule->last_band_rows);
    }
    down = band * BAND + index;
    if (BAND > 1 && band % 2 != 0) across = (job_index)schedule->across - 1 - across;
  }
  job.row = (long)down * tile_height(problem), job.rows = tile_height(problem);
  job.col = (long)across * tile_width(problem), job.cols = tile_width(problem);
#if GRAIN_M
  share_evenly(&job.row, &job.rows, down, schedule->even_m, GRAIN_M);
#endif
#if GRAIN_N
  share_evenly(&job.col, &job.cols, across, schedule->even_n, GRAIN_N);
#endif
#endif
  job.first = SPLIT_K ? job.span * problem->schedule.span_k : 0;
  job.rows = cut_off(job.rows, problem->m - job.row);
  job.cols = cut_off(job.cols, problem->n - job.col);
  const long left = problem->k - job.first;
  job.depth = is_cut(&job) && left > problem->schedule.span_k ? problem->schedule.span_k : left;
#if TAPER
  // The longest jobs go first, and the shortest fill the gaps at the end.
  const long shortfall = job.entry * problem->taper;
  job.depth -= shortfall;
  if (TAPER > 0) job.first = shortfall;
  if (TAPER < 0) job.entry = problem->batch - 1 - job.entry;
#endif
  return job;
}

INLINE Job job_at(const Problem* problem, job_index index) {
  Cursor cursor;
  cursor.group = 0;
  return job_from(problem, index, &cursor);
}

// ---- A work-group's jobs ----

#if ASSIGNMENT == ONE_EACH
// The teams lie along axis 1.
INLINE int team_id(void) { return TEAMS > 1 ? get_local_id(1) : 0; }

// There is no loop, so a kernel need not leave its local memory fit for another job. A team that is
// left over must still meet the barriers: it gets the last job, as if that had no rows.
INLINE Job own_job(const Problem* problem) {
  job_index index = get_group_id(0) * TEAMS + team_id();
  const job_index last = count_jobs(problem) - 1;
#if GRAIN_M || GRAIN_N
  // A GPU deals its first jobs in rounds. Unshuffled, some units would get all the larger tiles.
  if ((index | 15) <= last) index ^= index / 128 % 4 * 5;
#endif
  Job job = job_at(problem, TEAMS > 1 ? min(index, last) : index);
  if (TEAMS > 1 && index > last) job.rows = 0;
  return job;
}
#elif ASSIGNMENT != CONSECUTIVE
#define JOB_AXIS (ASSIGNMENT == BY_LAYERS ? 2 : 0)

// If all spans but the last leave some work-groups free, those take all the last ones. With
// ONE_EACH, that comes of itself.
INLINE job_index next_job(const Problem* problem, job_index index) {
  const job_index groups = get_num_groups(JOB_AXIS), first = whole_tiles(problem);
  const job_index longer = (job_index)(problem->schedule.spans - 1) * cut_tiles(problem);
  if (!STREAM_K || index < first || longer >= groups) return index + groups;
  return index < first + longer ? count_jobs(problem) : index + groups - longer;
}

#define EACH_JOB(index, problem)                                              \
  for (job_index index = get_group_id(JOB_AXIS); index < count_jobs(problem); \
       index = next_job(problem, index))
#endif
