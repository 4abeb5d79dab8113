// GEMM of a tall A and a small B, or of a small A and a wide B, on the tensor cores of any NVIDIA
// GPU from sm_80 on. Such a product is a copy with some arithmetic on the way. The small operand is
// held in local memory for the whole job, and the other streams past it. Each warp takes whole
// tiles through a ring of stages of its own, so that none waits for another and loads never pause.
//
// STREAMS_B  whether B streams and A is held
// STEPS      how many steps of k there is room for in the held operand
// WARPS      in a work-group
// STAGES     the length of a warp's ring
// STAGED     whether C leaves through local memory, which takes rows of whole 16-byte pieces

#define STREAMED (STREAMS_B ? FORM_B : FORM_A)
#define HELD (STREAMS_B ? FORM_A : FORM_B)
#define STREAMED_BYTES (STREAMS_B ? TILE_BYTES(TILE_N, B_ALONG_K) : TILE_BYTES(TILE_M, A_ALONG_K))
#define HELD_BYTES (STREAMS_B ? TILE_BYTES(TILE_M, A_ALONG_K) : TILE_BYTES(TILE_N, B_ALONG_K))
#define STAGING_PITCH ((STRIP + 8) * (int)sizeof(output_t))
#define WARP_BYTES (STAGES * STREAMED_BYTES + STAGED * 16 * STAGING_PITCH)

// The job's part of an operand.
INLINE Source part_of(Form form, const Problem* problem, const __global uchar* buffer, Job job) {
  Source source = source_of(form, problem, buffer);
  source.first += job.entry * source.batch_stride + first_outer(form, job) * source.outer_stride;
  source.outers = form.is_b ? job.cols : job.rows;
  return source;
}

// What a warp loads next.
typedef struct {
  Source source;
  int outer, p, depth, stride;
} Stream;

INLINE void fill(Stream* stream, uint stage) {
  if (stream->outer < stream->source.outers) {
    copy_tile(STREAMED, stage, &stream->source, stream->outer, stream->p, stream->depth, lane_id(),
              32);
    if (STEPS > 1 && stream->p + TILE_K < stream->depth) {
      stream->p += TILE_K;
    } else {
      stream->p = 0;
      stream->outer += stream->stride;
    }
  }
  close_copy_group();
}

INLINE void multiply_step(real sums[STRIPS][STRIP / 2], uint tile_a, uint tile_b, int depth) {
  uint own_a = tile_a + lane_offset(FORM_A), own_b = tile_b + lane_offset(FORM_B);
#pragma unroll 1
  do {
    word a[STRIPS][4], b[STRIP / 16][4];
    EACH (i, STRIPS) read_fragment(FORM_A, a[i], own_a + offset_of(FORM_A, 16 * i, 0));
    EACH (j, STRIP / 16) read_fragment(FORM_B, b[j], own_b + offset_of(FORM_B, 16 * j, 0));
    EACH (j, STRIP / 8)
      EACH (i, STRIPS) multiply_in_warp(&sums[i][4 * j], a[i], &b[j / 2][j % 2 * 2]);
    own_a += offset_of(FORM_A, 0, SLICE);
    own_b += offset_of(FORM_B, 0, SLICE);
  } while ((depth -= SLICE) > 0);
}

// Neighbouring lanes write neighbouring 16 bytes, from row to row. So if C has no gaps, no sector
// of memory is written in parts.
INLINE void store_staged(const Strip* strip, const real* sums, __local uchar* staging) {
  const int size = sizeof(output_t), run = 16 / size;
  __local uchar* own = staging + lane_row(0) * STAGING_PITCH + lane_col(0) * size;
  EACH (p, PAIRS) {
    *(__local output_lanes*)(own + row_of(p) * STAGING_PITCH + col_of(p) * size) =
        result_of(sums, p);
  }
  sync_warp();
  const int rows = min(strip->rows + lane_row(0), 16);
  const uint pieces = min(strip->cols + lane_col(0), STRIP) / run, inverse = 65536 / pieces + 1;
  __global output_t* first = c_at(&strip->epilogue, -lane_row(0), -lane_col(0));
  EACH (i, 16 * STRIP / run / 32) {
    const uint piece = 32 * i + lane_id();
    const int row = piece * inverse >> 16, col = (piece - row * pieces) * run;
    const uint4 bits = *(const __local uint4*)(staging + min(row, 15) * STAGING_PITCH + col * size);
    if (row < rows) *(__global uint4*)(first + row * strip->epilogue.c_row_stride + col) = bits;
  }
  sync_warp();
}

__kernel __attribute__((reqd_work_group_size(32 * WARPS, 1, 1))) void gemm(
    Problem problem, const __global uchar* restrict a, const __global uchar* restrict b,
    __global output_t* c, const __global bias_t* bias, __global uint* scratch EXTRA_BUFFERS) {
  __local uchar memory[STEPS * HELD_BYTES + WARPS * WARP_BYTES] __attribute__((aligned(128)));
  FIND_EXTRAS(problem);
  const int warp = (int)get_local_id(0) / 32, depth = problem.k;
  // A job is all of the stream. Its warps, of however many work-groups, take the tiles in turn:
  // memory is fastest if all that is in flight lies close together.
  const uint group = get_group_id(0), jobs = count_jobs(&problem);
  const Job job = job_at(&problem, group % jobs);
  const int first = (group / jobs * WARPS + warp) * STREAMED.tile;
  const int stride = (uint)get_num_groups(0) / jobs * WARPS * STREAMED.tile;
  a += listed_a(&problem, bias, job.entry) * OPERAND_BYTES;
  b += listed_b(&problem, bias, job.entry) * OPERAND_BYTES;
  __local uchar* own = memory + STEPS * HELD_BYTES + warp * WARP_BYTES;
  const uint held = address_of(memory), ring = address_of(own);

  const Source small = part_of(HELD, &problem, STREAMS_B ? a : b, job);
#pragma unroll 1
  for (int step = 0; step < STEPS && step * TILE_K < depth; ++step)
    copy_tile(HELD, held + step * HELD_BYTES, &small, 0, step * TILE_K, depth, get_local_id(0),
              32 * WARPS);
  close_copy_group();
  Stream stream = {part_of(STREAMED, &problem, STREAMS_B ? b : a, job), first, 0, depth, stride};
#pragma unroll 1
  for (int stage = 0; stage < STAGES; ++stage) fill(&stream, ring + stage * STREAMED_BYTES);
  AWAIT_COPY_GROUPS_BUT(STAGES);
  barrier(CLK_LOCAL_MEM_FENCE);

  uint stage = ring;
#pragma unroll 1
  for (int outer = first; outer < stream.source.outers; outer += stride) {
    real sums[STRIPS][STRIP / 2];
    EACH (i, STRIPS)
      EACH (j, STRIP / 2) sums[i][j] = 0;
    int step = 0;
#pragma unroll 1
    do {
      AWAIT_COPY_GROUPS_BUT(STAGES - 1);
      sync_warp();
      const uint other = held + step * HELD_BYTES;
      multiply_step(sums, STREAMS_B ? other : stage, STREAMS_B ? stage : other,
                    min(depth - step * TILE_K, TILE_K));
      sync_warp();
      fill(&stream, stage);
      stage = stage == ring + (STAGES - 1) * STREAMED_BYTES ? ring : stage + STREAMED_BYTES;
    } while (STEPS > 1 && ++step * TILE_K < depth);

    EACH (i, STRIPS) {
      const Strip strip =
          strip_at(&problem, c, bias, job, (STREAMS_B ? 0 : outer) + 16 * i, STREAMS_B ? outer : 0);
      const Bias strip_bias = fetch_bias(&strip);
      start_epilogue(&strip, &strip_bias, sums[i]);
#if STAGED
      store_staged(&strip, sums[i], own + STAGES * STREAMED_BYTES);
#else
      store_strip(&strip, sums[i]);
#endif
    }
  }
}
