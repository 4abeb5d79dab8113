// Few lines of activations times weights that are read where they lie, and decoded in registers.
// The weights are the tensor cores' operand of 16 rows, and the activations' terms its columns. A
// warp has strips of 16 lines, and its team's steps of k.
//
// WEIGHTS_IN_A            whether they are A, or B
// TILE_WIDE, TILE_NARROW  a work-group's lines of weights and of activations
// WARP_WIDE               a warp's lines of weights
// WARPS_K                 the teams, which take the steps of k in turn
// STAGES                  the length of a team's ring
// TERMS                   3 for activations of f32, and else 1
// LOCAL_BYTES             for the rings, and then for the warps' sums

#define STRIPS (WARP_WIDE / 16)

// Few columns leave room to give each quarter of a step its own two of the tensor cores' eight. A
// lane then gets the sums whose scales it has, and the activations are loaded once for all four.
#define SPREAD (COLUMNS <= 2)
#define OCTET_COLUMNS (SPREAD ? 2 : 8)
#define OCTETS ((COLUMNS + OCTET_COLUMNS - 1) / OCTET_COLUMNS)

// A lane has two lines of a strip, 8 apart, in two neighbouring columns of each 8.
typedef float4 Sums[STRIPS][OCTETS];

INLINE int own_line(int member, int strip, int lower) {
  return member * WARP_WIDE + 16 * strip + 8 * lower + lane_id() / 4;
}

// These may be moved and merged, as may the loads around them.
#define PRODUCT(shape, type)                                                                \
  float x, y, z, w;                                                                         \
  __asm__("mma.sync.aligned." shape ".row.col.f32." type "." type                           \
          ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"        \
          : "=f"(x), "=f"(y), "=f"(z), "=f"(w)                                              \
          : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "f"(c.x), "f"(c.y), \
            "f"(c.z), "f"(c.w));                                                            \
  return (float4)(x, y, z, w)
INLINE float4 product(uint4 a, uint2 b, float4 c) { PRODUCT("m16n8k16", TEXT(OPERAND)); }
INLINE float4 tf32_product(uint4 a, uint2 b, float4 c) { PRODUCT("m16n8k8", "tf32"); }

INLINE float from_quarter(float x, int quarter) {
  __asm__("shfl.sync.idx.b32 %0, %0, %1, 0x1c1f, -1;" : "+f"(x) : "r"(quarter));
  return x;
}

INLINE void meet_team(int team) {
  if (TEAM == 1) {
    sync_warp();
  } else {
    __asm__ volatile("bar.sync %0, %1;" ::"r"(1 + team), "n"(32 * TEAM) : "memory");
  }
}

// ---- A warp's step ----

// Sums wait to be divided by UNIT until the end. Beside f32, that would lose tiny ones.
#define LATE_FACTOR (TERMS == 1 ? 1.0f / UNIT : 1.0f)

// Two lines of each strip.
typedef struct {
  Step step[STRIPS][2];
  Scales scales[STRIPS][2];
} Weights;

#if STEP_BYTES == 256
#define HAS_BLOCK_SCALES (A_BLOCK_SCALES | B_BLOCK_SCALES)

INLINE Scales scales_apart(const Problem* problem, const Job* job, int line, long p) {
  const long row = job->row + min(line, job->rows - 1), col = job->col + min(line, job->cols - 1);
  Scales own;
  EACH (i, 2) {
    const long at = min(p + 32 * i, problem->k - 1);
    own.scale[i] = WEIGHTS_IN_A ? block_scale_of_a(problem, job->entry, row, at)
                                : block_scale_of_b(problem, job->entry, col, at);
  }
  return own;
}
#else
#define HAS_BLOCK_SCALES 1
#endif

INLINE void find_weights(Weights* own, const Problem* problem, const Job* job, const Loader* loader,
                         const __local uchar* memory, int stage, int step) {
  EACH (s, STRIPS)
    EACH (h, 2) {
      const int line = own_line(loader->member, s, h);
      const Step found = {memory,
                          stage + line * WEIGHT_PITCH + place_of(&loader->weights, line, step),
                          lane_id() % 4};
      own->step[s][h] = found;
#if STEP_BYTES == 256
      own->scales[s][h] =
          scales_apart(problem, job, line, job->first + 256 * step + 64 * found.quarter);
#else
      own->scales[s][h] = scales_of(found);
#endif
      EACH (i, OWN_SCALES) own->scales[s][h].scale[i] *= 1 / (UNIT * LATE_FACTOR);
    }
}

INLINE void decode_quarter(uint4 to[STRIPS][4], const Weights* own, int quarter) {
  EACH (i, 4)
    EACH (s, STRIPS) {
      const uint2 upper = codes_of(own->step[s][0], 4 * quarter + i);
      const uint2 lower = codes_of(own->step[s][1], 4 * quarter + i);
      to[s][i] = (uint4)(upper.x, lower.x, upper.y, lower.y);
    }
}

INLINE uint2 activations_of(const __local uchar* stage, int octet, int slice) {
  const int column = min(OCTET_COLUMNS * octet + lane_id() / 4 % OCTET_COLUMNS, COLUMNS - 1);
  if (SPREAD) slice += lane_id() / 8 * 4;
  return ((const __local uint2*)(stage + column_at(column)))[4 * slice + lane_id() % 4];
}

// Adds the products of the slices that share one of a quarter's scales.
INLINE void multiply_block(Sums sums, const Weights* own, uint4 factors[STRIPS][4],
                           uint2 x[OCTETS][4], int quarter, int block) {
  EACH (s, STRIPS) {
    float scale[2];
    EACH (h, 2) {
      scale[h] = own->scales[s][h].scale[block];
      if (HAS_BLOCK_SCALES & !SPREAD) scale[h] = from_quarter(scale[h], quarter);
    }
    EACH (j, OCTETS) {
      float4 some = 0;
      EACH (i, SCALED_SLICES) {
        const int slice = block * SCALED_SLICES + i;
        some = product(factors[s][slice], x[j][slice], some);
      }
      const float4 more = fma((float4)(scale[0], scale[0], scale[1], scale[1]), some, sums[s][j]);
      if (SPREAD ? lane_id() % 4 == quarter : true) sums[s][j] = more;
    }
  }
}

// ---- Minimums. Each meets the total of its 32 activations, which is a product with ones. ----

#if !defined(HAS_MINIMUMS)
#define add_to_totals(totals, x, quarter, block)
#define take_minimums_off(sums, own, totals)
#elif SPREAD
INLINE void add_to_totals(float4 totals[2], uint2 x[4], int quarter, int block) {
  EACH (i, (quarter == 0 ? 2 : 0))
    totals[block] = product((uint4)POWER_OF_2(0), x[2 * block + i], totals[block]);
}

INLINE float4 times_totals(float4 minimums, const float4 totals[2]) {
  return fma(minimums.xxyy, totals[0], minimums.zzww * totals[1]);
}
#else
// With the activations as its rows, a product leaves the totals where the next needs its columns.
INLINE void add_to_totals(float4 totals[2], uint2 x[4], int quarter, int block) {
  const uint ones = lane_id() / 4 == 2 * quarter + block ? POWER_OF_2(0) : 0;
  totals[0] = product((uint4)(x[2 * block], x[2 * block + 1]), (uint2)ones, totals[0]);
}

// All 8 of a step at once, with both factors in two terms of tf32.
INLINE float4 times_totals(float4 minimums, const float4 totals[2]) {
  const float2 whole = totals[0].xy + totals[0].zw;
  const uint4 a = as_uint4(minimums) & 0xffffe000u;
  const uint2 b = as_uint2(whole) & 0xffffe000u;
  const float4 low = tf32_product(as_uint4(minimums - as_float4(a)), b, 0);
  return tf32_product(a, b, tf32_product(a, as_uint2(whole - as_float2(b)), low));
}
#endif

#ifdef HAS_MINIMUMS
INLINE void take_minimums_off(Sums sums, const Weights* own, float4 totals[OCTETS][2]) {
  EACH (s, STRIPS) {
    const float *upper = own->scales[s][0].minimum, *lower = own->scales[s][1].minimum;
    const float4 minimums = (float4)(upper[0], lower[0], upper[1], lower[1]);
    EACH (j, OCTETS)
      sums[s][j] = fma(times_totals(minimums, totals[j]), (float4)(-1 / LATE_FACTOR), sums[s][j]);
  }
}
#endif

// Meanwhile it asks for a later step. Weights are read a quarter ahead, so as not to wait behind
// those copies.
INLINE void multiply_step(Sums sums, const Weights* own, const __local uchar* stage,
                          const Loader* loader, Request* request) {
  uint4 factors[4][STRIPS][4];
  uint2 x[OCTETS][4];
  float4 totals[OCTETS][2];
  EACH (j, OCTETS) totals[j][0] = totals[j][1] = 0;
  decode_quarter(factors[0], own, 0);
  EACH (quarter, 4) {
    if (quarter < 3) decode_quarter(factors[quarter + 1], own, quarter + 1);
    EACH (block, OWN_SCALES) {
      EACH (j, OCTETS) {
        EACH (i, (SPREAD * quarter > 0 ? 0 : SCALED_SLICES)) {
          const int slice = block * SCALED_SLICES + i;
          x[j][slice] = activations_of(stage, j, 4 * quarter + slice);
        }
        add_to_totals(totals[j], x[j], quarter, block);
      }
      if (block == OWN_SCALES - 1) continue_request(loader, request, quarter);
      multiply_block(sums, own, factors[quarter], x, quarter, block);
    }
  }
  take_minimums_off(sums, own, totals);
}

// A team goes through its steps, and meets no other.
INLINE void multiply_steps(Sums sums, const Problem* problem, const Job* job, const Loader* loader,
                           __local uchar* memory, int team) {
  const int first = team * STAGES * STAGE_BYTES, last = first + (STAGES - 1) * STAGE_BYTES;
#pragma unroll 1
  for (int i = 0; i < STAGES - 1; ++i) {
    Request request = start_request(loader, memory + first + i * STAGE_BYTES, team + i * WARPS_K);
    EACH (part, 4) continue_request(loader, &request, part);
    close_copy_group();
  }
#pragma unroll 1
  for (int step = team, full = first, empty = last; 256 * step < (int)job->depth; step += WARPS_K) {
    AWAIT_COPY_GROUPS_BUT(STAGES - 2);
    split_into_terms(loader, memory + full);
    meet_team(team);
    Request request = start_request(loader, memory + empty, step + (STAGES - 1) * WARPS_K);
    Weights own;
    find_weights(&own, problem, job, loader, memory, full, step);
    multiply_step(sums, &own, memory + full, loader, &request);
    close_copy_group();
    empty = full;
    full = full == last ? first : full + STAGE_BYTES;
  }
}

// ---- From the warps' sums to C ----

#define SUMS_PITCH (TILE_WIDE + 4)

INLINE void leave_sums(__local float* all, int team, int member, Sums sums) {
  const int quarter = lane_id() % 4;
  EACH (s, STRIPS)
    EACH (j, OCTETS)
      EACH (i, 4) {
        if (OCTET_COLUMNS * j + i % 2 >= COLUMNS) continue;
        float sum = sums[s][j][i];
        EACH (round, (SPREAD ? 2 : 0)) sum += from_lane(sum, lane_id() ^ 1 << round);
        const int column = OCTET_COLUMNS * j + 2 * quarter + i % 2;
        if (column < COLUMNS)
          all[(team * COLUMNS + column) * SUMS_PITCH + own_line(member, s, i / 2)] = sum;
      }
}

INLINE float sum_at(const __local float* all, int row, int col) {
  all += (WEIGHTS_IN_A ? col : row) * TERMS * SUMS_PITCH + (WEIGHTS_IN_A ? row : col);
  float sum = 0;
  EACH (term, TERMS) {
    sum *= 0x1p-8f;
    EACH (team, WARPS_K) sum += all[(team * COLUMNS + TERMS - 1 - term) * SUMS_PITCH];
  }
  return sum * LATE_FACTOR;
}

// Terms and minimums make NaN of Inf, and codes may overflow where weights would not. So a sum that
// is not finite is made again.
INLINE float plain_sum(const Problem* problem, const __global uchar* a, const __global uchar* b,
                       const Job* job, int row, int col) {
  float sum = 0;
#pragma unroll 1
  for (long p = job->first; p < job->first + job->depth && sum == sum; p += RUN) {
    const int count = up_to(RUN, problem->k - p);
    const lanes x = run_of_a(problem, a, job->entry, job->row + row, p, count);
    const lanes y = run_of_b(problem, b, job->entry, job->col + col, p, count);
    EACH (i, RUN) sum = i < count ? fma(x[i], y[i], sum) : sum;
  }
  return sum;
}

#define ROW_RUNS ((JOB_N + RUN - 1) / RUN)
#define EACH_RUN(row, col, job)                                                              \
  _Pragma("unroll 1") for (int run = get_local_id(0), row, col;                              \
                           row = run / ROW_RUNS, col = run % ROW_RUNS * RUN, row < job.rows; \
                           run += ITEMS) if (col < job.cols)

#if SPLIT_K
// Whether the work-group is the last of its tile's to have left its sums. It then sees them all.
INLINE bool ends_last(const Problem* problem, __global uint* scratch, const Job* job,
                      __local uint* earlier) {
  __global uint* counter = scratch + problem->counters / 4 + job->cut;
  const uint others = problem->schedule.spans - 1;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    uint count;
    __asm__ volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(count)
                     : "l"(counter), "r"(others)
                     : "memory");
    *earlier = count;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return *earlier == others;
}
#endif

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void gemm(
    Problem problem, const __global uchar* a, const __global uchar* b, __global output_t* c,
    const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local uint4 words[LOCAL_BYTES / 16];
  __local uchar* memory = (__local uchar*)words;
  FIND_EXTRAS(problem);
  Job job = own_job(&problem);
  if (is_void(&job)) return;

  // Through a lane, so that the compiler knows that all lanes go the same way.
  const uint warp = word_from_lane(get_local_id(0) / 32, 0), team = warp / TEAM;
  const Loader loader = loader_of(&problem, &job, a, b, warp % TEAM);
  Sums sums;
  EACH (s, STRIPS)
    EACH (j, OCTETS) sums[s][j] = 0;
  multiply_steps(sums, &problem, &job, &loader, memory, team);

  barrier(CLK_LOCAL_MEM_FENCE);
  leave_sums((__local float*)memory, team, loader.member, sums);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Destination to = destination_at(&problem, c, bias, scratch, &job, 0, 0);
  EACH_RUN (row, col, job) {
    const int count = up_to(RUN, job.cols - col);
    lanes x = 0;
    EACH (i, RUN)
      x[i] = sum_at((const __local float*)memory, row,
                    JOB_N % RUN == 0 ? col + i : min(col + i, JOB_N - 1));
    if (!(fabs(x.x + x.y + x.z + x.w) <= FLT_MAX)) {
#pragma unroll 1
      for (int i = 0; i < RUN; ++i) {
        const bool is_lost = i < count && !(fabs(x.x) <= FLT_MAX);
        x = (lanes)(x.yzw, is_lost ? plain_sum(&problem, a, b, &job, row, col + i) : x.x);
      }
    }
    deliver_run(&to, row, col, count, x);
  }

#if SPLIT_K
  if (!is_cut(&job) || !ends_last(&problem, scratch, &job, (__local uint*)memory)) return;
  const int spans = problem.schedule.spans;
  const long span_runs = cut_tiles(&problem) * problem.partials.batch_stride / RUN;
  EACH_RUN (row, col, job) {
    const __global lanes* first = partial_sums_at(&to, row, col) - job.span * span_runs;
    lanes x = 0;
#pragma unroll 1
    for (int span = 0; span < spans; span += 4)
      EACH (i, 4) x += span + i < spans ? first[(span + i) * span_runs] : (lanes)0;
    write_run(&to.epilogue, row, col, up_to(RUN, job.cols - col), x, true);
  }
#endif
}
