// Element arithmetic. All data moves in `lanes`: WIDTH reals, which are RUN elements.
//
// REAL           float, double or uint: what sums are made of
// INTEGER        whether it is uint, which has the bits of i32 sums, and may wrap where int may not
// PARTS          reals per element: 2 for complex types, as (real, imaginary) pairs
// WIDTH          2, 4, 8 or 16
// INPUT, OUTPUT  how the reals of A and B, and of C, are stored: f16, bf16, f32, f64, i8 or i32
// OVER_VULKAN    whether the runtime is Mesa's zink
// FUSED          whether to ask for fma() by name; else the compiler fuses where it can
// MULTIPLIER_BITS  how wide integers may be for a multiply-add to be one instruction; 0 for floats

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Lanes wider than the registers draw a warning about calls, yet all calls here are inlined.
#ifdef __has_warning
#if __has_warning("-Wpsabi")
#pragma clang diagnostic ignored "-Wpsabi"
#endif
#endif

// Oclgrind lacks the intrinsic that stands for an inlined function's restricted pointer.
#ifdef OCLGRIND
#define restrict
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define WIDE(name) JOIN(name, WIDTH)
#define RUN (WIDTH / PARTS)

#if FUSED
#define MAD(a, b, c) fma(a, b, c)
#else
#define MAD(a, b, c) ((a) * (b) + (c))
#endif

#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CLANG_FOR_CPU
#endif

// Lanes at any address. PoCL's vloadn and vstoren move only 16 bytes at a time.
#ifdef CLANG_FOR_CPU
#define UNALIGNED(space, type, at) \
  ((space struct __attribute__((packed, may_alias)) { type all; }*)(at))->all
#define LOAD_LANES(type, from) UNALIGNED(const __global, type, from)
#define STORE_LANES(space, type, to, value) UNALIGNED(space, type, to) = (value)
#else
#define LOAD_LANES(type, from) WIDE(vload)(0, from)
#define STORE_LANES(space, type, to, value) WIDE(vstore)(value, 0, to)
#endif

// A pointer to a vector that is aligned to its size. Vulkan's compilers move a whole one at a time
// only if they can tell that from the address, since Mesa hands them single elements.
#if OVER_VULKAN
#define ALIGNED(space, type, at) ((space type*)((size_t)(at) & ~(sizeof(type) - 1)))
#else
#define ALIGNED(space, type, at) ((space type*)(at))
#endif

typedef REAL real;
typedef WIDE(REAL) lanes;

// Ways to fill a vector in parts. Oclgrind's search for uninitialised values crashes on a shuffle
// that leaves a lane undefined, so there they go through memory.
#if defined(OCLGRIND) && WIDTH > 2
INLINE lanes with_half(lanes x, int first, int step, __typeof__(x.even) some) {
  real all[WIDTH];
  WIDE(vstore)(x, 0, all);
  EACH (i, WIDTH / 2) all[first + i * step] = some[i];
  return WIDE(vload)(0, all);
}
#define SET_EVEN(x, some) x = with_half(x, 0, 2, some)
#define SET_ODD(x, some) x = with_half(x, 1, 2, some)
#define SIDE_BY_SIDE(low, high) with_half(with_half(0, 0, 1, low), WIDTH / 2, 1, high)
#define LANE_BY_LANE volatile
#else
#define SET_EVEN(x, some) x.even = some
#define SET_ODD(x, some) x.odd = some
#define SIDE_BY_SIDE(low, high) (lanes)(low, high)
#define LANE_BY_LANE
#endif

// The 16-bit types are kept as bits, so that they need no extension.
#define STORED_f16 ushort
#define STORED_bf16 ushort
#define STORED_f32 float
#define STORED_f64 double
#define STORED_i8 char
#define STORED_i32 uint
#define STORED_byte uchar  // of a format that formats.cl decodes

INLINE lanes widen_f32(WIDE(float) x) { return WIDE(JOIN(convert_, REAL))(x); }
#define widen_f64(x) (x)
#define narrow_f32(x) (x)
#define narrow_f64(x) (x)
#define widen_i8(x) WIDE(as_uint)(WIDE(convert_int)(x))
#define widen_i32(x) (x)
#define widen_byte(x) WIDE(convert_float)(x)
#define narrow_i32(x) (x)

#if SHORT_INPUT || defined(A_FORMAT)
#if MESA
// A vector whose address is cast stays in memory, and a scalar does not.
INLINE lanes widen_f16(WIDE(ushort) bits) {
  lanes x = 0;
  UNROLL(i, WIDTH, {
    const ushort one = bits[i];
    x[i] = vload_half(0, (const half*)&one);
  });
  return x;
}

INLINE WIDE(ushort) narrow_f16(lanes x) {
  WIDE(ushort) bits = 0;
  UNROLL(i, WIDTH, {
    ushort one;
    vstore_half(x[i], 0, (half*)&one);
    bits[i] = one;
  });
  return bits;
}
#else
INLINE lanes widen_f16(WIDE(ushort) bits) { return WIDE(vload_half)(0, (const half*)&bits); }

INLINE WIDE(ushort) narrow_f16(lanes x) {
  WIDE(ushort) bits;
  WIDE(vstore_half)(x, 0, (half*)&bits);
  return bits;
}
#endif

INLINE lanes widen_bf16(WIDE(ushort) bits) {
  return WIDE(as_float)(WIDE(convert_uint)(bits) << 16);
}

INLINE WIDE(ushort) narrow_bf16(lanes x) {
  const WIDE(uint) bits = WIDE(as_uint)(x);
  const WIDE(uint) nearest_even = (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
  return WIDE(convert_ushort)(x == x ? nearest_even : (WIDE(uint))0x7fc0u);
}
#endif

// See cpu/masks.cl.
#ifdef CAN_MASK
#define RETURN_MASKED(type, is_contiguous, from, count) \
  if (CAN_MASK(type) && (is_contiguous)) {              \
    type all;                                           \
    READ_MASKED(all, from, count);                      \
    return all;                                         \
  }
#else
#define RETURN_MASKED(type, is_contiguous, from, count)
#endif

// Whether a run can move as one. Tensor cores have hundreds of pairs for each extra matrix, and
// with a branch for each, they would take four times as long to compile.
#if WIDTH == 2 && HAS_EXTRAS
#define IS_WHOLE(step, count) false
#else
#define IS_WHOLE(step, count) ((step) == PARTS && (count) >= RUN)
#endif

// Defines role_t, role_lanes and two functions for an operand stored as `type`:
//   read_role   up to `count` elements, `step` reals apart and with no alignment; the rest are 0
//   widen_role  what was read, as reals
// Mesa 25 miscompiles a choice between a char that is loaded and an int, so 0 is assigned apart.
#define DEFINE_OPERAND(role, type, parts)                                                       \
  typedef JOIN(STORED_, type) role##_t;                                                         \
  typedef WIDE(JOIN(STORED_, type)) role##_lanes;                                               \
  INLINE lanes widen_##role(role##_lanes stored) { return JOIN(widen_, type)(stored); }         \
  INLINE role##_lanes read_##role(const __global role##_t* from, long step, int count) {        \
    if (parts == PARTS ? IS_WHOLE(step, count) : false) return LOAD_LANES(role##_lanes, from);  \
    RETURN_MASKED(role##_lanes, parts == PARTS && step == PARTS, from, count * PARTS)           \
    role##_t some[WIDTH];                                                                       \
    UNROLL(i, WIDTH, {                                                                          \
      some[i] = 0;                                                                              \
      if (i / PARTS < count && i % PARTS < parts) some[i] = from[i / PARTS * step + i % PARTS]; \
    });                                                                                         \
    return WIDE(vload)(0, some);                                                                \
  }

DEFINE_OPERAND(input, INPUT, PARTS)
DEFINE_OPERAND(output, OUTPUT, PARTS)

INLINE void write_output(__global output_t* to, long step, int count, output_lanes stored) {
  if (IS_WHOLE(step, count)) {
    STORE_LANES(__global, output_lanes, to, stored);
#ifdef CAN_MASK
  } else if (CAN_MASK(output_lanes) && step == PARTS) {
    WRITE_MASKED(to, stored, count * PARTS);
#endif
  } else {
    output_t some[WIDTH];
    WIDE(vstore)(stored, 0, some);
    UNROLL(i, WIDTH, {
      if (i / PARTS < count) to[i / PARTS * step + i % PARTS] = some[i];
    });
  }
}

INLINE lanes conjugate_if(bool wanted, lanes x) {
  if (PARTS == 2 && wanted) SET_ODD(x, -x.odd);
  return x;
}

INLINE lanes times_i(lanes x) {
  lanes turned = x;
  SET_EVEN(turned, -x.odd);
  SET_ODD(turned, x.even);
  return turned;
}

// sum += a * b, for single elements of A and B.
INLINE void accumulate(real* sum, const real* a, const real* b) {
#if MULTIPLIER_BITS == 16
  sum[0] += (short)a[0] * (short)b[0];
#elif MULTIPLIER_BITS == 24
  sum[0] += mul24((int)a[0], (int)b[0]);
#else
  sum[0] = MAD(a[0], b[0], sum[0]);
#endif
#if PARTS == 2
  sum[1] = MAD(a[0], b[1], sum[1]);
  sum[0] = MAD(-a[1], b[1], sum[0]);
  sum[1] = MAD(a[1], b[0], sum[1]);
#endif
}
