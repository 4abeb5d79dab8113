// What the kernels for CPUs share. A work-group of one item is one thread running plain vector
// code.
//
// AMD_CPU  such cores follow several lines of plain loads by themselves, but no masked loads

#ifdef CLANG_FOR_CPU
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#define PREFETCH_NEAR(address) __builtin_prefetch((const void*)(size_t)(address), 0, 3)
#define PREFETCH_TO_WRITE(address) __builtin_prefetch((const void*)(size_t)(address), 1, 3)
#else
#define PREFETCH(address)
#define PREFETCH_NEAR(address)
#define PREFETCH_TO_WRITE(address)
#endif

// The hints keep Intel's runtime from vectorising across work-items as well.
#ifdef cl_intel_vec_len_hint
#define ONE_THREAD __attribute__((reqd_work_group_size(1, 1, 1), intel_vec_len_hint(1)))
#else
#define ONE_THREAD __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(lanes)))
#endif

// PoCL 4 to 6 crash on inline assembly in a kernel's own function. So where a program has any, a
// function that stays apart holds it all. PoCL would inline one that asked for its group's id. Were
// it not weak, the addresses of local arrays could be folded into it, and all threads share them.
#define APART __attribute__((noinline, weak))
#ifdef UNIT
#define HOLDS_ASSEMBLY APART
#else
#define HOLDS_ASSEMBLY INLINE
#endif

// PoCL also takes half as long to build a long function that stays apart.
#ifdef CLANG_FOR_CPU
#define LONG_FUNCTION APART
#else
#define LONG_FUNCTION HOLDS_ASSEMBLY
#endif

#define LINE (64 / (int)sizeof(input_t) / PARTS)  // elements per cache line
#define LOG_WIDTH ((WIDTH > 2) + (WIDTH > 4) + (WIDTH > 8) + 1)
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

// Makes the `call` with `height` a constant: the lesser of `most` and `left`. So each height gets a
// micro-kernel of its own.
#define WITH_HEIGHT(height, most, left, call) \
  EACH (missing, most) {                      \
    const int height = (most)-missing;        \
    if (height == min(left, most)) call;      \
  }

INLINE lanes read_run(const __global input_t* from, long step, int count, bool conjugate) {
  return conjugate_if(conjugate, widen_input(read_input(from, step, count)));
}

INLINE void transpose(lanes square[WIDTH]) {
  EACH (round, LOG_WIDTH) {
    lanes old[WIDTH];
    EACH (i, WIDTH) old[i] = square[i];
    EACH (i, WIDTH / 2) {
      square[i] = SIDE_BY_SIDE(old[2 * i].even, old[2 * i + 1].even);
      square[i + WIDTH / 2] = SIDE_BY_SIDE(old[2 * i].odd, old[2 * i + 1].odd);
    }
  }
}

INLINE void transpose_in_place(__local lanes* at) {
  lanes square[WIDTH];
  EACH (i, WIDTH) square[i] = at[i];
  transpose(square);
  EACH (i, WIDTH) at[i] = square[i];
}

// Reads a run of up to `count` elements from each of up to `lines` lines, and transposes them as
// reals. A complex run x counts as two, x and i x.
INLINE void read_transposed(lanes square[WIDTH], const __global input_t* from, long line_stride,
                            long step, int lines, int count, bool conjugate) {
  if (step == PARTS && lines >= RUN && count >= RUN) {
    EACH (j, RUN) {
      PREFETCH(from + j * line_stride + 4 * LINE * PARTS);
      square[j * PARTS] = read_run(from + j * line_stride, PARTS, RUN, conjugate);
    }
#ifdef CAN_MASK
  } else if (CAN_MASK(input_lanes) && step == PARTS) {
    const input_lanes zeros = 0;
    EACH (j, RUN) {
      const size_t line = j < lines ? (size_t)(from + j * line_stride) : (size_t)&zeros;
      input_lanes some;
      READ_MASKED(some, (const input_t*)line, min(count, RUN) * PARTS);
      square[j * PARTS] = conjugate_if(conjugate, widen_input(some));
    }
#endif
  } else {
    lanes edge[RUN];
#pragma nounroll
    for (int j = 0; j < RUN; ++j)
      edge[j] = j < lines ? read_run(from + j * line_stride, step, count, conjugate) : (lanes)0;
    EACH (j, RUN) square[j * PARTS] = edge[j];
  }
  EACH (j, WIDTH - RUN) square[2 * j + 1] = times_i(square[2 * j]);
  transpose(square);
}
