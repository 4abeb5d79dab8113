// GEMM for CPUs where a few narrow lines meet coded weights that lie along k. A thread copies the
// narrow lines as f32. The wide operand is read in place, in strips of MICRO_WIDE lines, and each
// sum is a dot product in whole vectors. A lone tile of narrow lines meets the weights in the
// registers that decode them. For several, each chunk is decoded once, into the level-1 cache.
//
// WIDE_A                    whether the wide operand is A
// WIDE_UNIT, WIDE_BYTES     the bytes that its view counts as one, and those of 256 elements
// SCALE_K                   a divisor of 256 over which its block scales, if any, stay the same
// MICRO_NARROW, MICRO_WIDE  the tile of sums that lives in registers
// BLOCK_NARROW, BLOCK_WIDE  the largest job
// BLOCK_K                   the depth of its copy. Fewer lines take more of k at a time

#if WIDE_A
#define OF_WIDE(name) name##a
#define OF_NARROW(name) name##b
#define WIDE_FORMAT A_FORMAT
#define WIDE_BLOCK_SCALES A_BLOCK_SCALES
#else
#define OF_WIDE(name) name##b
#define OF_NARROW(name) name##a
#define WIDE_FORMAT B_FORMAT
#define WIDE_BLOCK_SCALES B_BLOCK_SCALES
#endif

#define MICRO_SUMS (MICRO_NARROW * MICRO_WIDE)

// ---- A chunk ----
//
// The `dots` have MICRO_WIDE vectors for each narrow line, and those lines are `pitch` vectors
// apart.

INLINE lanes weights_of(const __local Prepared* prepared, const Strip* strip, int j, size_t s,
                        int v) {
  const lanes weights = JOIN(weights_, WIDE_FORMAT)(prepared + j, strip->chunks[j], s, v);
  return WIDE_BLOCK_SCALES ? weights * prepared[j].scales[(s * STEP_K + 32 * PART(v)) / SCALE_K]
                           : weights;
}

INLINE void prefetch_step(const Strip* strip, int j, size_t s) {
  EACH (i, CEIL_DIV(WIDE_BYTES, 256))
    PREFETCH(strip->chunks[j] + strip->ahead + s * CEIL_DIV(WIDE_BYTES, 4) + 64 * i);
}

// Being volatile, the narrow lines are loaded by the multiply-adds, and take no registers.
INLINE void decode_and_multiply(__local lanes* dots, int height,
                                const volatile __local lanes* narrow, int pitch,
                                const __local Prepared* prepared, const Strip* strip) {
  lanes own[MICRO_SUMS];
  EACH (i, MICRO_SUMS)
    if (i < height * MICRO_WIDE) own[i] = dots[i];
#pragma nounroll
  for (size_t s = 0; s != strip->steps; ++s, narrow += STEP_VECTORS) {
    EACH (j, MICRO_WIDE) {
      prefetch_step(strip, j, s);
      EACH (v, STEP_VECTORS) {
        const lanes weights = weights_of(prepared, strip, j, s, v);
        EACH (i, MICRO_NARROW)
          if (i < height) own[i * MICRO_WIDE + j] += narrow[i * pitch + v] * weights;
      }
    }
  }
  EACH (i, MICRO_SUMS)
    if (i < height * MICRO_WIDE) dots[i] = own[i];
}

INLINE void decode_chunk(__local lanes* decoded, const __local Prepared* prepared,
                         const Strip* strip) {
#pragma nounroll
  for (int j = 0; j < MICRO_WIDE; ++j) {
#pragma nounroll
    for (size_t s = 0; s != strip->steps; ++s) {
      lanes weights[STEP_VECTORS];
      EACH (v, STEP_VECTORS) weights[v] = weights_of(prepared, strip, j, s, v);
      EACH (v, STEP_VECTORS) decoded[(s * STEP_VECTORS + v) * MICRO_WIDE + j] = weights[v];
    }
  }
}

// To keep memory busy all along, the tiles take turns at prefetching the lines.
INLINE void multiply_decoded(__local lanes* dots, int height, const __local lanes* narrow,
                             int pitch, const __local lanes* decoded, const Strip* strip, int tile,
                             int tiles) {
  lanes own[MICRO_SUMS];
  EACH (i, MICRO_SUMS)
    if (i < height * MICRO_WIDE) own[i] = dots[i];
#pragma nounroll
  for (size_t s = 0; s != strip->steps; ++s) {
#pragma nounroll
    for (int j = tile; j < MICRO_WIDE; j += tiles) prefetch_step(strip, j, s);
#pragma nounroll
    for (int v = 0; v < STEP_VECTORS; ++v, ++narrow, decoded += MICRO_WIDE) {
      EACH (j, MICRO_WIDE)
        EACH (i, MICRO_NARROW)
          if (i < height) own[i * MICRO_WIDE + j] += narrow[i * pitch] * decoded[j];
    }
  }
  EACH (i, MICRO_SUMS)
    if (i < height * MICRO_WIDE) dots[i] = own[i];
}

LONG_FUNCTION void multiply_chunk(__local lanes* restrict dots, int lines,
                                  const __local lanes* restrict narrow, int pitch,
                                  __local Prepared* restrict prepared,
                                  __local lanes* restrict decoded, const Strip* restrict strip) {
  JOIN(prepare_, WIDE_FORMAT)(prepared, strip);
  const int tiles = CEIL_DIV(lines, MICRO_NARROW);
  if (tiles == 1) {
    WITH_HEIGHT(height, MICRO_NARROW, lines,
                decode_and_multiply(dots, height, narrow, pitch, prepared, strip));
    return;
  }
  decode_chunk(decoded, prepared, strip);
  for (int tile = 0; tile < tiles; ++tile) {
    const int top = tile * MICRO_NARROW;
    WITH_HEIGHT(height, MICRO_NARROW, lines - top,
                multiply_decoded(dots + top * MICRO_WIDE, height, narrow + top * pitch, pitch,
                                 decoded, strip, tile, tiles));
  }
}

// ---- A job ----

// Its part of the two operands, over the steps of k that the copy has room for.
typedef struct {
  long entry, narrow_first, wide_first, first;  // where it starts, the last in k
  int lines, breadth, depth;                    // how many narrow lines, wide ones and steps of k
  int pitch;                                    // the vectors from line to line of the copy
} Block;

// A run may be cut short, and must then end in zeros even if its scale is not finite.
INLINE lanes first_lanes(lanes run, int count) {
  if (count >= WIDTH) return run;
  real each[WIDTH];
  WIDE(vstore)(run, 0, each);
  for (int i = count; i < WIDTH; ++i) each[i] = 0;
  return WIDE(vload)(0, each);
}

INLINE void copy_narrow(__local lanes* to, const Problem* problem, const __global uchar* narrow,
                        const Block* block) {
  for (int i = 0; i < block->lines; ++i) {
    for (int p = 0; p < block->depth; p += WIDTH) {
      const int count = min(block->depth - p, WIDTH);
      to[i * block->pitch + p / WIDTH] =
          first_lanes(OF_NARROW(run_of_)(problem, narrow, block->entry, block->narrow_first + i,
                                         block->first + p, count),
                      count);
    }
  }
}

// Lane i becomes the sum of the lanes of vector i.
INLINE lanes add_lanes(const __local lanes* dots) {
  lanes all[WIDTH];
  EACH (i, WIDTH) all[i] = dots[i];
  EACH (round, LOG_WIDTH)
    EACH (i, WIDTH / 2) {
      if (i < WIDTH / 2 >> round)
        all[i] = SIDE_BY_SIDE(all[2 * i].even, all[2 * i + 1].even) +
                 SIDE_BY_SIDE(all[2 * i].odd, all[2 * i + 1].odd);
    }
  return all[0];
}

// The sums lie as C does, in rows of whole vectors.
#define SUMS_PITCH(lines, breadth) CEIL_DIV(WIDE_A ? (lines) : (breadth), WIDTH)
#define SUMS(lines, breadth) ((WIDE_A ? (breadth) : (lines)) * SUMS_PITCH(lines, breadth))

typedef struct {
  lanes narrow[BLOCK_NARROW * (BLOCK_K / WIDTH + 1)];
  lanes decoded[CHUNK_K / WIDTH * MICRO_WIDE];
  lanes dots[CEIL_DIV(BLOCK_NARROW * MICRO_WIDE, WIDTH) * WIDTH];
  lanes sums[SUMS(BLOCK_NARROW, BLOCK_WIDE)];
  Prepared prepared[MICRO_WIDE];
} Workspace;

// Leaves the dots of the strip that starts at the block's line `top`.
INLINE void multiply_strip(__local Workspace* work, const Problem* problem,
                           const __global uchar* wide, const Block* block, int top) {
  const View view = problem->OF_WIDE();
  const long across = (WIDE_A ? view.row_stride : view.col_stride) * WIDE_UNIT;
  const __global uchar* start =
      wide + LOCATE(view, block->entry, 0, 0) * WIDE_UNIT + block->wide_first * across;
  const int whole = block->depth / STEP_K * STEP_K, last = block->breadth - 1;

  for (int p = 0; p < whole; p += CHUNK_K) {
    Strip strip;
    strip.steps = min(whole - p, CHUNK_K) / STEP_K;
    strip.ahead = MICRO_WIDE * across;
    // Past the edge, the last line stands in.
    EACH (j, MICRO_WIDE)
      strip.chunks[j] = start + min(top + j, last) * across + (block->first + p) / 256 * WIDE_BYTES;
#if WIDE_BLOCK_SCALES
    for (int j = 0; j < MICRO_WIDE; ++j) {
      const long line = block->wide_first + min(top + j, last);
      for (int i = 0; i * SCALE_K < strip.steps * STEP_K; ++i)
        work->prepared[j].scales[i] =
            OF_WIDE(block_scale_of_)(problem, block->entry, line, block->first + p + i * SCALE_K);
    }
#endif
    multiply_chunk(work->dots, block->lines, work->narrow + p / WIDTH, block->pitch, work->prepared,
                   work->decoded, &strip);
  }

  // What is left of a step goes by the common readers.
  for (int p = whole; p < block->depth; p += WIDTH) {
    const int count = min(block->depth - p, WIDTH);
#pragma nounroll
    for (int j = 0; j < MICRO_WIDE && top + j <= last; ++j) {
      const lanes weights =
          first_lanes(OF_WIDE(run_of_)(problem, wide, block->entry, block->wide_first + top + j,
                                       block->first + p, count),
                      count);
#pragma nounroll
      for (int i = 0; i < block->lines; ++i)
        work->dots[i * MICRO_WIDE + j] += work->narrow[i * block->pitch + p / WIDTH] * weights;
    }
  }
}

INLINE void multiply_block(__local Workspace* work, const Problem* problem,
                           const __global uchar* wide, const Block* block) {
  __local real* const sums = (__local real*)work->sums;
  const int pitch = SUMS_PITCH(block->lines, block->breadth) * WIDTH;
  const int groups = CEIL_DIV(block->lines * MICRO_WIDE, WIDTH);
  for (int top = 0; top < block->breadth; top += MICRO_WIDE) {
    for (int i = 0; i < groups * WIDTH; ++i) work->dots[i] = 0;
    multiply_strip(work, problem, wide, block, top);
    for (int i = 0; i < groups; ++i) work->dots[i] = add_lanes(work->dots + i * WIDTH);
    const __local real* const totals = (__local real*)work->dots;
    for (int i = 0; i < block->lines; ++i) {
      for (int j = 0; j < min(MICRO_WIDE, block->breadth - top); ++j)
        sums[WIDE_A ? (top + j) * pitch + i : i * pitch + top + j] += totals[i * MICRO_WIDE + j];
    }
  }
}

__kernel ONE_THREAD void gemm(Problem problem, const __global uchar* a, const __global uchar* b,
                              __global output_t* c, const __global bias_t* bias,
                              __global uint* scratch EXTRA_BUFFERS) {
  __local Workspace work;
  FIND_EXTRAS(problem);
  Cursor cursor = {0};
  long copied_entry = -1, copied_first = -1;  // of a copy that has all of k

  EACH_JOB (index, &problem) {
    const Job job = job_from(&problem, index, &cursor);
    if (is_void(&job)) continue;
    Block block;
    block.entry = job.entry;
    block.narrow_first = WIDE_A ? job.col : job.row, block.lines = WIDE_A ? job.cols : job.rows;
    block.wide_first = WIDE_A ? job.row : job.col, block.breadth = WIDE_A ? job.rows : job.cols;
    const int deepest = BLOCK_NARROW * BLOCK_K / block.lines / CHUNK_K * CHUNK_K;
    const bool has_copy = job.entry == copied_entry && block.narrow_first == copied_first;
    copied_entry = problem.k <= deepest ? job.entry : -1, copied_first = block.narrow_first;

    for (int i = 0; i < SUMS(block.lines, block.breadth); ++i) work.sums[i] = 0;
    for (block.first = 0; block.first < problem.k; block.first += deepest) {
      block.depth = up_to(deepest, problem.k - block.first);
      block.pitch = CEIL_DIV(block.depth, WIDTH) | 1;  // so that lines fall into different sets
      if (!has_copy) copy_narrow(work.narrow, &problem, OF_NARROW(), &block);
      multiply_block(&work, &problem, OF_WIDE(), &block);
    }

    const Destination to = destination_at(&problem, c, bias, scratch, &job, 0, 0);
    const int pitch = SUMS_PITCH(block.lines, block.breadth);
    for (int row = 0; row < job.rows; ++row) {
      for (int col = 0; col < job.cols; col += RUN)
        deliver_run(&to, row, col, job.cols - col, work.sums[row * pitch + col / RUN]);
    }
  }
}
