// Turns weights into what the tensor cores multiply: codes that OPERAND holds exactly, whose scales
// and minimums wait for the sums. src/core/blocks.cpp describes the blocks.
//
// A step is 256 elements of one line, as they are stored, and has 16 slices. Four neighbouring
// lanes share it, and each has a `quarter`, from 0 to 3. A format has two functions:
//
//   scales_of  gives those of that quarter of the step
//   codes_of   gives that quarter of a slice, as two pairs
//
// WEIGHTS_ARE_FORMAT  is defined for their format
// STEP_ALIGNMENT      the bytes on which every step starts
// STEP_BYTES          its length, which is 256 only for fp8 and i8

// Where a step starts, in the work-group's local memory.
typedef struct {
  const __local uchar* memory;
  int first, quarter;
} Step;

// ---- Bytes ----

INLINE uint byte_at(Step step, int at) { return step.memory[step.first + at]; }
INLINE uint short_at(Step step, int at) {
  return *(const __local ushort*)(step.memory + step.first + at);
}

// The lane's quarter of 16 bytes.
INLINE uint word_at(Step step, int at) {
  const int start = step.first + at % 4, skipped = STEP_ALIGNMENT >= 4 ? at % 4 : start & 3;
  const __local uint* words =
      (const __local uint*)(step.memory + (start - skipped + 4 * step.quarter)) + at / 4;
  if (STEP_ALIGNMENT >= 4 && at % 4 == 0) return words[0];
  uint bytes;
  __asm__("shf.r.wrap.b32 %0, %1, %2, %3;"
          : "=r"(bytes)
          : "r"(words[0]), "r"(words[1]), "r"(8 * skipped));
  return bytes;
}

// Each digit of `order` names a byte of the word, or is 4 for zeros, or 8 more for its sign.
INLINE uint permuted(uint bytes, uint order) {
  __asm__("prmt.b32 %0, %0, 0, %1;" : "+r"(bytes) : "r"(order));
  return bytes;
}

INLINE float from_f16(uint bits) {
  float x;
  __asm__("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"((ushort)bits));
  return x;
}

// A pair of bf16.
INLINE uint upper_halves(float first, float second) {
  uint pair;
  __asm__("prmt.b32 %0, %1, %2, 0x7632;" : "=r"(pair) : "r"(as_uint(first)), "r"(as_uint(second)));
  return pair;
}

// ---- Pairs of OPERAND ----

#define FRACTION_f16 10
#define FRACTION_bf16 7
#define FRACTION JOIN(FRACTION_, OPERAND)
#define EXPONENT_BIAS ((1 << (14 - FRACTION)) - 1)
#define BOTH(bits) ((uint)(bits)*0x10001u)
#define POWER_OF_2(exponent) BOTH((EXPONENT_BIAS + (exponent)) << FRACTION)

INLINE uint2 multiply_add(uint2 pairs, uint factor, uint term) {
  EACH (i, 2) {
    uint pair = pairs[i];
    __asm__("fma.rn." TEXT(OPERAND) "x2 %0, %0, %1, %2;" : "+r"(pair) : "r"(factor), "r"(term));
    pairs[i] = pair;
  }
  return pairs;
}

// Any byte is the bits of a multiple of the least subnormal number. The greatest power of 2 makes
// that a multiple of this.
#define INTEGER_UNIT (2.0f / (1 << FRACTION))
#define MINUS_POWER_OF_2(exponent) (POWER_OF_2((exponent) + 1 - FRACTION) | BOTH(0x8000))

// Four bytes, each shifted right by `first` bits that are 0, and added to `origin`.
INLINE uint2 integers(uint bytes, int first, uint origin) {
  return multiply_add((uint2)(permuted(bytes, 0x4140), permuted(bytes, 0x4342)),
                      POWER_OF_2(EXPONENT_BIAS - first), origin);
}

INLINE uint2 nibbles(uint bytes, int high, uint origin) {
  return integers(bytes & 0x0f0f0f0fu << 4 * high, 4 * high, origin);
}

// Four finite numbers, each at the top of a byte, times a power of 2.
INLINE uint2 small_floats(uint bytes, int exponent_bits, int fraction_bits, int power) {
  const uint2 extended = (uint2)(permuted(bytes, 0x9180), permuted(bytes, 0xb3a2));
  const uint kept = 0x8000 | ((1 << (exponent_bits + fraction_bits)) - 1)
                                 << (FRACTION - fraction_bits);
  return multiply_add(extended << (uint)(FRACTION + exponent_bits - 7) & BOTH(kept),
                      POWER_OF_2(EXPONENT_BIAS + 1 - (1 << (exponent_bits - 1)) + power), 0);
}

// ---- The formats ----
//
// UNIT           what a code of 1 becomes
// SCALED_SLICES  how many share a scale
// HAS_MINIMUMS   if defined, each scale comes with one

#ifdef WEIGHTS_ARE_q6_k
#define SCALED_SLICES 1
#else
#define SCALED_SLICES 2
#endif
#define OWN_SCALES (4 / SCALED_SLICES)

typedef struct {
  float scale[OWN_SCALES], minimum[OWN_SCALES];
} Scales;

#if defined(WEIGHTS_ARE_q4_0) || defined(WEIGHTS_ARE_q8_0)
INLINE Scales scales_of(Step step) {
  Scales own;
  EACH (i, 2) own.scale[i] = from_f16(short_at(step, (2 * step.quarter + i) * (STEP_BYTES / 8)));
  return own;
}
#endif

#if defined(WEIGHTS_ARE_q4_0)
#define UNIT INTEGER_UNIT
INLINE uint2 codes_of(Step step, int slice) {
  return nibbles(word_at(step, slice / 2 * 18 + 2), slice % 2, MINUS_POWER_OF_2(3));
}

#elif defined(WEIGHTS_ARE_q8_0)
#define UNIT INTEGER_UNIT
INLINE uint2 codes_of(Step step, int slice) {
  const uint bytes = word_at(step, slice / 2 * 34 + 2 + slice % 2 * 16);
  return integers(bytes ^ 0x80808080u, 0, MINUS_POWER_OF_2(7));
}

#elif defined(WEIGHTS_ARE_mxfp4)
// Twice the values and half the scale, since the greatest is beyond f32.
#define UNIT 1
INLINE Scales scales_of(Step step) {
  Scales own;
  EACH (i, 2) {
    const int exponent = byte_at(step, (2 * step.quarter + i) * 17);
    own.scale[i] = as_float(exponent < 2 ? 0x200000 << exponent : (exponent - 1) << 23);
  }
  return own;
}

INLINE uint2 codes_of(Step step, int slice) {
  return small_floats(word_at(step, slice / 2 * 17 + 1) << (slice % 2 == 0 ? 4 : 0), 2, 1, 1);
}

#elif defined(WEIGHTS_ARE_q4_k) || defined(WEIGHTS_ARE_q5_k)
#define UNIT INTEGER_UNIT
#define HAS_MINIMUMS
INLINE Scales scales_of(Step step) {
  const int at = 4 + step.quarter % 2 * 2;
  const uint first = short_at(step, at) | short_at(step, at + 4) << 16;
  const uint rest = short_at(step, at + 8);
  const uchar4 six_bits = as_uchar4(step.quarter < 2 ? first & 0x3f3f3f3fu
                                                     : ((rest | rest << 12) & 0x0f0f0f0fu) |
                                                           (first >> 2 & 0x30303030u));
  const float d = from_f16(short_at(step, 0)), dmin = from_f16(short_at(step, 2));
  const Scales own = {{d * six_bits.x, d * six_bits.y}, {dmin * six_bits.z, dmin * six_bits.w}};
  return own;
}

INLINE uint2 codes_of(Step step, int slice) {
  const int part = slice / 2, side = slice % 2 * 16;
  const uint bytes = word_at(step, STEP_BYTES - 128 + part / 2 * 32 + side);
#ifdef WEIGHTS_ARE_q4_k
  return nibbles(bytes, part % 2, 0);
#else
  const uint fifths = word_at(step, 16 + side);
  const uint fifth = (part < 4 ? fifths << (4 - part) : fifths >> (part - 4)) & 0x10101010u;
  return integers((bytes >> part % 2 * 4 & 0x0f0f0f0fu) | fifth, 0, 0);
#endif
}

#elif defined(WEIGHTS_ARE_q6_k)
#define UNIT INTEGER_UNIT
INLINE Scales scales_of(Step step) {
  const char4 factors = as_char4(word_at(step, 192));
  Scales own;
  EACH (i, 4) own.scale[i] = from_f16(short_at(step, 208)) * factors[i];
  return own;
}

INLINE uint2 codes_of(Step step, int slice) {
  const int side = slice / 8, part = slice / 2 % 4;
  const uint low = word_at(step, 64 * side + slice % 4 * 16) >> part / 2 * 4;
  const uint highs = word_at(step, 128 + 32 * side + slice % 2 * 16);
  const uint high = part < 3 ? highs << (4 - 2 * part) : highs >> 2;
  return integers((low & 0x0f0f0f0fu) | (high & 0x30303030u), 0, MINUS_POWER_OF_2(5));
}

// The rest are single bytes, whose scales lie apart.
#elif defined(WEIGHTS_ARE_i8)
#define UNIT INTEGER_UNIT
INLINE uint2 codes_of(Step step, int slice) {
  return integers(word_at(step, 16 * slice) ^ 0x80808080u, 0, MINUS_POWER_OF_2(7));
}

#elif defined(WEIGHTS_ARE_e4m3)
#define UNIT 1
INLINE uint2 codes_of(Step step, int slice) {
  const uint bytes = word_at(step, 16 * slice);
  uint2 pairs = small_floats(bytes, 4, 3, 0);
  // A NaN spoils the line's sums wherever it stands.
  if (((bytes & 0x7f7f7f7fu) + 0x01010101u) & 0x80808080u) pairs.x = UINT_MAX;
  return pairs;
}

#elif defined(WEIGHTS_ARE_e5m2)
#define UNIT 1
INLINE uint2 codes_of(Step step, int slice) {
  const uint bytes = word_at(step, 16 * slice);
  uint2 pairs = (uint2)(permuted(bytes, 0x1404), permuted(bytes, 0x3424));
  if (FRACTION == FRACTION_f16) return pairs;
  EACH (i, 2) pairs[i] = upper_halves(from_f16(pairs[i]), from_f16(pairs[i] >> 16));
  return pairs;
}
#endif
