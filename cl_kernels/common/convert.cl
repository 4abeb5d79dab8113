// Copies a batch of matrices of any format into another type. Work-groups stride over tiles: along
// the lines on axis 0, across them on axis 1, and over entries on axis 2. The host's side is
// src/gemm/conversion.hpp.
//
// FROM, TO                the formats
// FROM_DOUBLE, TO_DOUBLE  whether that is f64
// TO_SHORT                whether TO has fewer digits than f32
// FROM_ALIGNED            as formats.cl means it; likewise TO_ALIGNED
// FROM_SCALED             whether it has scales, and FROM_SCALE_LINES and FROM_SCALE_LENGTH share
//                         one; 0 for all. Likewise TO_SCALED
// NEGATES                 whether signs change, as for the imaginary parts of a conjugate
// GROUP_RUNS, GROUP_LINES the work-items of a group
// ITEM_RUNS, ITEM_LINES   what each takes of a tile

// The rows of the views are the lines.
typedef struct {
  long lines, length, batch;
  View from, from_scales, to, to_scales;
} Conversion;

// Rounding twice is as good as once, if the first makes all inexact results odd.
#if FROM_DOUBLE || TO_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef WIDE(double) values;
#define TO_VALUES WIDE(convert_double)

INLINE values decode_f64(const __global uchar* buffer, long line, long step, long p, uint further,
                         int count, bool aligned) {
  const __global double* from = (const __global double*)buffer + line + (p + further) * step;
  if (aligned && count >= RUN) return LOAD_LANES(values, from);
  LANE_BY_LANE values x = 0;
  UNROLL(i, RUN, x[i] = from[min(i, count - 1) * step]);
  return x;
}

INLINE lanes to_floats(values x) {
  const lanes nearest = WIDE(convert_float)(x);
  if (!TO_SHORT) return nearest;
  const values got = fabs(TO_VALUES(nearest)), wanted = fabs(x);
  const WIDE(int) above = WIDE(convert_int)(got > wanted), below = WIDE(convert_int)(got < wanted);
  return WIDE(as_float)((WIDE(as_int)(nearest) + above) | ((above | below) & 1));
}
#else
typedef lanes values;
#define TO_VALUES WIDE(convert_float)
#define to_floats(x) (x)
#endif

INLINE values decode_i32(const __global uchar* buffer, long line, long step, long p, uint further,
                         int count, bool aligned) {
  const WIDE(int) x = WIDE(as_int)(decode_f32(buffer, line, step, p, further, count, aligned));
  const WIDE(int) odd = (x | ((x & 255) + 255)) & ~255;
  return TO_VALUES(TO_SHORT ? (abs(x) >= 1u << 24 ? odd : x) : x);
}

// A GPU's division may be 2.5 ulp off, which would break ties the wrong way.
INLINE values divided(values x, values by) {
  const values quotient = x / by;
  if (FROM_DOUBLE | !AS_FOR_GPUS) return quotient;
  const values better = fma(fma(-quotient, by, x), 1 / by, quotient);
  return isfinite(better) && quotient != 0 ? better : quotient;
}

INLINE values scales_of(const View* view, const __global float* scales, int lines, int length,
                        long entry, long line, long p, int count) {
  scales += LOCATE(*view, entry, SCALE_BLOCK(line, lines), 0);
  if (length % RUN == 0) return scales[SCALE_BLOCK(p, length) * view->col_stride];
  LANE_BY_LANE values each = 0;
  UNROLL(i, RUN, each[i] = scales[SCALE_BLOCK(p + min(i, count - 1), length) * view->col_stride]);
  return each;
}

typedef JOIN(STORED_, TO) to_t;
typedef WIDE(JOIN(STORED_, TO)) to_lanes;

INLINE to_lanes converted(const Conversion* job, const __global uchar* from,
                          const __global float* from_scales, const __global float* to_scales,
                          long entry, long line, long p, uint further, int count) {
  values x = TO_VALUES(JOIN(decode_, FROM)(from, LOCATE(job->from, entry, line, 0),
                                           job->from.col_stride, p, further, count, FROM_ALIGNED));
  p += further;
  if (FROM_SCALED) {
    x *= scales_of(&job->from_scales, from_scales, FROM_SCALE_LINES, FROM_SCALE_LENGTH, entry, line,
                   p, count);
  }
  if (TO_SCALED) {
    x = divided(x, scales_of(&job->to_scales, to_scales, TO_SCALE_LINES, TO_SCALE_LENGTH, entry,
                             line, p, count));
  }
  if (NEGATES) x = -x;
#if TO_DOUBLE
  return x;
#else
  return JOIN(encode_, TO)(to_floats(x));
#endif
}

INLINE void store(__global to_t* line, long step, long p, int count, to_lanes x) {
  if (TO_ALIGNED) step = 1;
  if (count < RUN || step != 1) {
    UNROLL(i, RUN, if (i < count) line[(p + i) * step] = x[i]);
  } else if (sizeof x > (TO_ALIGNED ? 16 : 0)) {
    STORE_LANES(__global, to_lanes, line + p, x);
  } else {
    *ALIGNED(__global, to_lanes, line + p) = x;
  }
}

#define APART_IN_LINE (GROUP_RUNS * RUN)  // one of a work-item's runs from the next
#define TILE_LENGTH (ITEM_RUNS * APART_IN_LINE)

__kernel __attribute__((reqd_work_group_size(GROUP_RUNS, GROUP_LINES, 1))) void convert(
    const Conversion job, const __global uchar* restrict from,
    const __global float* restrict from_scales, __global to_t* restrict to,
    const __global float* restrict to_scales) {
#define CONVERTED(p, further, count) \
  converted(&job, from, from_scales, to_scales, entry, line, p, further, count)
  for (long entry = get_global_id(2); entry < job.batch; entry += get_global_size(2)) {
    for (long top = get_global_id(1) * ITEM_LINES; top < job.lines;
         top += get_global_size(1) * ITEM_LINES) {
      for (long first = get_group_id(0) * TILE_LENGTH + get_local_id(0) * RUN; first < job.length;
           first += get_num_groups(0) * TILE_LENGTH) {
        for (long line = top; line < top + up_to(ITEM_LINES, job.lines - top); ++line) {
          __global to_t* own = to + LOCATE(job.to, entry, line, 0);
#if AS_FOR_GPUS
          // All loads are under way before the first store.
          if (first + TILE_LENGTH - APART_IN_LINE + RUN <= job.length) {
            to_lanes runs[ITEM_RUNS];
            UNROLL(u, ITEM_RUNS, runs[u] = CONVERTED(first, u * APART_IN_LINE, RUN));
            UNROLL(u, ITEM_RUNS,
                   store(own, job.to.col_stride, first + u * APART_IN_LINE, RUN, runs[u]));
            continue;
          }
#endif
          const long end = first + up_to(TILE_LENGTH, job.length - first);
#pragma unroll 1
          for (long p = first; p < end; p += APART_IN_LINE) {
            const int count = up_to(RUN, job.length - p);
            store(own, job.to.col_stride, p, count, CONVERTED(p, 0, count));
          }
        }
      }
    }
  }
}
