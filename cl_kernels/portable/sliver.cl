// GEMM for any GPU where a few thin lines meet a broad operand of any format, and the time goes on
// reading and decoding that. The thin lines wait in local memory, as f32. Each element of the broad
// operand is decoded once, in the registers of the work-item that multiplies it. Work-items share
// out k as well as C, and add up their sums at the end, in a fixed order.
//
// THIN_IS_A                  whether the thin lines are A's rows, or else B's columns
// THIN, BROAD, TILE_K        a work-group's lines of each operand, and what it stages of k
// SHARE                      a work-item's broad lines
// LANES_K                    the work-items that share out k. In a step, each takes a bite of it
// THIN_ALIGNED               as formats.cl means it; likewise BROAD_ALIGNED
// BROAD_BLOCK, BROAD_UNITS   the elements in a block of the broad operand, and its View's units
// NEAR, FAR                  a bite's runs are 0, NEAR, FAR and NEAR + FAR runs from its first

#define BITE 4
#define STEP_K (LANES_K * BITE * RUN)
#define ITEMS (BROAD / SHARE * LANES_K)

#if THIN_IS_A
#define OF_THIN(of_a, of_b) of_a
#define OF_BROAD(of_a, of_b) of_b
#else
#define OF_THIN(of_a, of_b) of_b
#define OF_BROAD(of_a, of_b) of_a
#endif
#define DECODE(OF) JOIN(decode_, OF(A_FORMAT, B_FORMAT))
#define BLOCK_SCALE(OF, line, p) \
  OF(block_scale_of_a, block_scale_of_b)(problem, job->entry, OF(job->row, job->col) + line, p)
#define LINE_AT(OF, line)                                \
  OF(LOCATE(problem->a, job->entry, job->row + line, 0), \
     LOCATE(problem->b, job->entry, 0, job->col + line))
#define STEP_OF(OF) OF(problem->a.col_stride, problem->b.row_stride)

// ---- Bites ----
//
// The runs of a bite share their bytes or their scales, which the compiler then reads only once. A
// run's number is its bite's, with the two bits of its place in that put in at NEAR and at FAR.

INLINE uint with_gap(uint number, uint at) { return number / at * 2 * at | number % at; }
INLINE uint without_bit(uint number, uint at) { return number / (2 * at) * at | number % at; }

INLINE uint start_of_bite(uint bite) { return with_gap(with_gap(bite, NEAR), FAR) * RUN; }
INLINE uint start_in_bite(uint u) { return (u % 2 * NEAR + u / 2 * FAR) * RUN; }

// ---- The thin lines ----

// Neighbouring lanes find each half of a run side by side.
#define PITCH (TILE_K / (BITE * RUN) + 2)
#define STAGED(stage, i, u, side, bite) \
  (*ALIGNED(__local, float4, stage + (((i)*2 + side) * BITE + (u)) * PITCH + (bite)))

#define LINE_RUNS (TILE_K / RUN)
#define AT_ONCE (THIN * LINE_RUNS > 2 * ITEMS ? 4 : 2)

// Beyond an edge it repeats what lies inside, which is not multiplied, or whose sums are dropped.
INLINE lanes thin_run(const Problem* problem, const Job* job, const __global uchar* thin,
                      long first, int depth, uint index) {
  const int line = min((int)(index / LINE_RUNS), OF_THIN(job->rows, job->cols) - 1);
  const int p = min(index % LINE_RUNS, (uint)(depth - 1) / RUN) * RUN;
  return DECODE(OF_THIN)(thin, LINE_AT(OF_THIN, line), STEP_OF(OF_THIN), first + p, 0,
                         BROAD_BLOCK > 1 ? RUN : depth - p, THIN_ALIGNED) *
         BLOCK_SCALE(OF_THIN, line, first + p);
}

INLINE void stage_run(__local float4* stage, uint index, lanes x) {
  const uint i = index / LINE_RUNS, run = index % LINE_RUNS;
  const uint u = run / NEAR % 2 + run / FAR % 2 * 2;
  const uint bite = without_bit(without_bit(run, FAR), NEAR);
  if (i >= THIN) return;
  STAGED(stage, i, u, 0, bite) = x.lo;
  STAGED(stage, i, u, 1, bite) = x.hi;
}

INLINE void stage_thin(const Problem* problem, const Job* job, const __global uchar* thin,
                       long first, int depth, __local float4* stage) {
#pragma unroll 1
  for (uint index = get_local_id(0); index < THIN * LINE_RUNS; index += AT_ONCE * ITEMS) {
    lanes runs[AT_ONCE];
    UNROLL(j, AT_ONCE, runs[j] = thin_run(problem, job, thin, first, depth, index + j * ITEMS));
    UNROLL(j, AT_ONCE, stage_run(stage, index + j * ITEMS, runs[j]));
  }
}

// ---- The broad lines ----

INLINE uint own_lane(void) { return (uint)get_local_id(0) % LANES_K; }
INLINE int own_line(int j) { return (uint)get_local_id(0) / LANES_K * SHARE + j; }

typedef float LineSums[SHARE];

INLINE void multiply_runs(LineSums sums, const lanes* broad, lanes thin) {
  UNROLL(p, RUN, UNROLL(j, SHARE, sums[j] = MAD(broad[j][p], thin[p], sums[j])));
}

// Run u of the lane's bite in the step that starts at `first`, and at `lines`.
INLINE void multiply(const Problem* problem, const Job* job, const __global uchar* broad,
                     const long* lines, long first, uint u, int count, __local float4* bite,
                     LineSums* sums) {
  const uint p = start_of_bite(own_lane()), further = start_in_bite(u);
  lanes runs[SHARE];
  UNROLL(j, SHARE, {
    const int line = min(own_line(j), OF_BROAD(job->rows, job->cols) - 1);
    runs[j] =
        DECODE(OF_BROAD)(broad, lines[j], STEP_OF(OF_BROAD), p, further, count, BROAD_ALIGNED) *
        BLOCK_SCALE(OF_BROAD, line, first + p + further / 32 * 32);
  });
  UNROLL(i, THIN,
         multiply_runs(sums[i], runs,
                       SIDE_BY_SIDE(STAGED(bite, i, u, 0, 0), STAGED(bite, i, u, 1, 0))));
}

INLINE void take_step(const Problem* problem, const Job* job, const __global uchar* broad,
                      const long* lines, long first, int left, __local float4* bite,
                      LineSums* sums) {
  left -= start_of_bite(own_lane());
  if ((int)start_in_bite(BITE - 1) + RUN <= left) {
    UNROLL(u, BITE, multiply(problem, job, broad, lines, first, u, RUN, bite, sums));
  } else if (BROAD_BLOCK == 1) {
#pragma unroll 1
    for (uint u = 0; u < BITE; ++u) {
      const int count = left - start_in_bite(u);
      if (count > 0) multiply(problem, job, broad, lines, first, u, count, bite, sums);
    }
  }
}

// The job's span is moved to whole steps, which start on blocks.
INLINE long on_step(long p) { return (p + STEP_K - 1) & -STEP_K; }

INLINE void multiply_span(const Problem* problem, const Job* job, const __global uchar* thin,
                          const __global uchar* broad, __local float4* stage, LineSums* sums) {
  const long start = on_step(job->first);
  // A void job goes on to the end: after an early return, PoCL takes later branches for uniform.
  const long end = is_void(job) ? 0 : min(on_step(job->first + job->depth), problem->k);
  const long each_step =
      STEP_K / BROAD_BLOCK * BROAD_UNITS * (BROAD_BLOCK > 1 ? 1 : STEP_OF(OF_BROAD));
  long lines[SHARE];
  UNROLL(j, SHARE, {
    const int line = min(own_line(j), OF_BROAD(job->rows, job->cols) - 1);
    lines[j] = LINE_AT(OF_BROAD, line) + start / STEP_K * each_step;
  });
  for (long first = start; first < end; first += TILE_K) {
    const int depth = up_to(TILE_K, end - first);
    stage_thin(problem, job, thin, first, depth, stage);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (int step = 0; step * STEP_K < depth; ++step) {
      take_step(problem, job, broad, lines, first + step * STEP_K, depth - step * STEP_K,
                stage + step * LANES_K + own_lane(), sums);
      UNROLL(j, SHARE, lines[j] += each_step);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// ---- The kernel ----

#define TILE_M OF_THIN(THIN, BROAD)
#define TILE_N OF_BROAD(THIN, BROAD)
#define RUNS_ACROSS ((TILE_N + RUN - 1) / RUN)
#define STAGE_FLOATS (THIN * 2 * BITE * PITCH * 4)
#define SLAB_FLOATS (THIN * BROAD * (LANES_K + 1))

KERNEL_IN_GROUPS(ITEMS, 1)
void gemm(Problem problem, const __global uchar* restrict a, const __global uchar* restrict b,
          __global output_t* c, const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local float4 stage[((STAGE_FLOATS > SLAB_FLOATS ? STAGE_FLOATS : SLAB_FLOATS) + 3) / 4];
  __local lanes totals[TILE_M * RUNS_ACROSS];
  FIND_EXTRAS(problem);

  const Job job = own_job(&problem);
  LineSums sums[THIN];
  UNROLL(i, THIN, UNROLL(j, SHARE, sums[i][j] = 0));
  multiply_span(&problem, &job, OF_THIN(a, b), OF_BROAD(a, b), stage, sums);

  __local float* slab = (__local float*)stage;
  UNROLL(i, THIN, {
    UNROLL(j, SHARE, slab[(i * BROAD + own_line(j)) * (LANES_K + 1) + own_lane()] = sums[i][j]);
  });
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint index = get_local_id(0); index < TILE_M * RUNS_ACROSS * RUN; index += ITEMS) {
    const uint row = index / (RUNS_ACROSS * RUN),
               col = min(index % (RUNS_ACROSS * RUN), TILE_N - 1u);
    const uint first = (OF_THIN(row, col) * BROAD + OF_BROAD(row, col)) * (LANES_K + 1);
    float total = 0;
#pragma unroll 8
    for (int lane = 0; lane < LANES_K; ++lane) total += slab[first + lane];
    ((__local float*)totals)[index] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const Destination to = destination_at(&problem, c, bias, scratch, &job, 0, 0);
  for (uint run = get_local_id(0); run < TILE_M * RUNS_ACROSS; run += ITEMS) {
    const int row = run / RUNS_ACROSS, col = run % RUNS_ACROSS * RUN;
    if (row < job.rows && col < job.cols) deliver_run(&to, row, col, job.cols - col, totals[run]);
  }
}
