// Decodes weights at a CPU's pace, to the values of formats.cl. It goes along a strip of lines by
// chunks of up to CHUNK_K elements, which start on a block, and through each by steps of 64.
//
// prepare_FORMAT  works out what the steps of a chunk have in common, for each line of the strip
// weights_FORMAT  gives vector v of step s of one line. Compilers merge what a step's vectors share

#define STEP_K 64
#define STEP_VECTORS (STEP_K / WIDTH)
#define CHUNK_STEPS (CHUNK_K / STEP_K)

// A step has two parts of 32 elements. These tell which one vector v lies in, and where.
#define PART(v) ((v)*WIDTH / 32)
#define IN_PART(v) ((v)*WIDTH % 32)

typedef struct {
  const __global uchar* chunks[MICRO_WIDE];
  long ahead;  // the bytes from there to the next strip
  int steps;
} Strip;

typedef struct {
  float scales[CHUNK_K / 16];
  uchar codes[CHUNK_K];  // one to a byte, for formats that scatter their bits
} __attribute__((aligned(64))) Prepared;

#define PREPARE(format) INLINE void prepare_##format(__local Prepared* prepared, const Strip* strip)
#define WEIGHTS(format)                                                                        \
  INLINE lanes weights_##format(const __local Prepared* prepared, const __global uchar* chunk, \
                                size_t s, int v)

// ---- Instructions ----

typedef WIDE(uint) numbers;

#ifdef CLANG_FOR_CPU
#define LOAD_PAIRS(count, from) UNALIGNED(const __global, ushort##count, from)
#define CONVERTED(type, x) __builtin_convertvector(x, WIDE(type))
#else
#define LOAD_PAIRS(count, from) vload##count(0, (const __global ushort*)(from))
#define CONVERTED(type, x) WIDE(convert_##type)(x)
#endif

// look_up picks lanes of a table by the lowest bits of each code, and ignores the others.
#if defined(CLANG_FOR_CPU) && defined(__AVX512F__) && WIDTH == 16
#define TABLE_LENGTH 16
#define look_up(table, code) as_float16(__builtin_ia32_permvarsf512(table, as_int16(code)))
#define of_halves(bits) \
  as_float16(__builtin_ia32_vcvtph2ps512_mask(as_short16(bits), (lanes)0, -1, 4))
#elif defined(CLANG_FOR_CPU) && defined(__AVX2__) && WIDTH == 8
#define TABLE_LENGTH 8
#define look_up(table, code) as_float8(__builtin_ia32_permvarsf256(table, as_int8(code)))
#define of_halves widen_f16
#else
#define TABLE_LENGTH 0
#define of_halves widen_f16
#endif

INLINE numbers widened_at(const __global uchar* from) {
  return CONVERTED(uint, LOAD_LANES(bytes_lanes, from));
}

INLINE lanes signed_bytes(bytes_lanes x) { return CONVERTED(float, WIDE(as_char)(x)); }

INLINE lanes prepared_codes(const __local Prepared* prepared, size_t s, int v) {
  return signed_bytes(((const __local bytes_lanes*)prepared->codes)[s * STEP_VECTORS + v]);
}

// scale * (code - zero) - least, for the lowest four bits of each code. The products are exact. A
// table of the 16 results takes one instruction to make, and one for each vector.
INLINE lanes of_nibbles(numbers code, int zero, float scale, float least) {
#if TABLE_LENGTH == 16
  const lanes all = (lanes)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) - (float)zero;
  return look_up(all * scale - least, code);
#else
  return CONVERTED(float, WIDE(as_int)(code & 15u)) * scale - (zero != 0 ? zero * scale : least);
#endif
}

// ---- Elements that stand alone ----

#define NOTHING_TO_PREPARE(format) \
  PREPARE(format) {}
#define STORED_RUN(role) \
  LOAD_LANES(role##_lanes, (const __global role##_t*)chunk + s * STEP_K + v * WIDTH)

NOTHING_TO_PREPARE(f32)
NOTHING_TO_PREPARE(f16)
NOTHING_TO_PREPARE(bf16)
NOTHING_TO_PREPARE(i8)
NOTHING_TO_PREPARE(e5m2)
NOTHING_TO_PREPARE(e4m3)

WEIGHTS(f32) { return STORED_RUN(floats); }
WEIGHTS(f16) { return of_halves(STORED_RUN(shorts)); }
WEIGHTS(bf16) { return widen_bf16(STORED_RUN(shorts)); }
WEIGHTS(i8) { return signed_bytes(STORED_RUN(bytes)); }
WEIGHTS(e5m2) { return of_halves(CONVERTED(ushort, STORED_RUN(bytes)) << (ushort)8); }

// As the f16 of a 256th. Only NaN's magnitude carries into the bit that this leaves free.
WEIGHTS(e4m3) {
  const shorts_lanes bits =
      CONVERTED(ushort, WIDE(as_char)(STORED_RUN(bytes))) << (ushort)7 & (ushort)0xbfff;
  return of_halves(bits | ((bits + (ushort)0x80) & (ushort)0x4000)) * 256.0f;
}

// ---- Blocks of 32, two to a step ----

INLINE numbers nibbles_at(const __global uchar* sixteen, int v) {
  return widened_at(sixteen + IN_PART(v) % 16) >> (uint)(IN_PART(v) / 16 * 4);
}

// Being volatile, these stay scalar moves, which leave the vector units free.
INLINE void gather_halves(volatile __local ushort* to, const __global uchar* chunk, int steps,
                          int block_bytes) {
  EACH (i, 2 * CHUNK_STEPS)
    to[i] = i < 2 * steps ? *(const __global ushort*)(chunk + i * block_bytes) : 0;
}

// A vector cannot be loaded at once after its pieces were stored, so all lines' pieces go first.
INLINE void prepare_halves(__local Prepared* prepared, const Strip* strip, int block_bytes) {
#pragma nounroll
  for (int j = 0; j < MICRO_WIDE; ++j) {
    __local ushort* const halves = (__local ushort*)prepared[j].codes;
    if (strip->steps == CHUNK_STEPS) {
      gather_halves(halves, strip->chunks[j], CHUNK_STEPS, block_bytes);
    } else {
      gather_halves(halves, strip->chunks[j], strip->steps, block_bytes);
    }
  }
  EACH (j, MICRO_WIDE)
    EACH (i, CEIL_DIV(2 * CHUNK_STEPS, WIDTH))
      ((__local lanes*)prepared[j].scales)[i] =
          of_halves(((__local shorts_lanes*)prepared[j].codes)[i]);
}

PREPARE(q4_0) { prepare_halves(prepared, strip, 18); }
PREPARE(q8_0) { prepare_halves(prepared, strip, 34); }

WEIGHTS(q4_0) {
  const size_t block = 2 * s + PART(v);
  return of_nibbles(nibbles_at(chunk + block * 18 + 2, v), 8, prepared->scales[block], 0);
}

WEIGHTS(q8_0) {
  const size_t block = 2 * s + PART(v);
  return signed_bytes(LOAD_LANES(bytes_lanes, chunk + block * 34 + 2 + IN_PART(v))) *
         prepared->scales[block];
}

#define POWER(e) ((e) < 2 ? 0x200000u << (e) % 2 : ((e)-1u) << 23)
#define POWERS_4(e) POWER(e), POWER(e + 1), POWER(e + 2), POWER(e + 3)
#define POWERS_16(e) POWERS_4(e), POWERS_4(e + 4), POWERS_4(e + 8), POWERS_4(e + 12)
#define POWERS_64(e) POWERS_16(e), POWERS_16(e + 16), POWERS_16(e + 32), POWERS_16(e + 48)
// Half of what each of mxfp4's exponents stands for.
__constant uint half_powers[256] = {POWERS_64(0), POWERS_64(64), POWERS_64(128), POWERS_64(192)};

NOTHING_TO_PREPARE(mxfp4)

WEIGHTS(mxfp4) {
  const __global uchar* block = chunk + (2 * s + PART(v)) * 17;
  const numbers code = nibbles_at(block + 1, v);
  const float scale = as_float(half_powers[*block]);
#if TABLE_LENGTH == 16
  return look_up((lanes)(0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12) * scale, code);
#elif TABLE_LENGTH == 8
  // The code's highest bit gives the sign, and its others cancel those in the table.
  const numbers table =
      as_uint8((lanes)(0, 1, 2, 3, 4, 6, 8, 12) * scale) ^ (numbers)(0, 1, 2, 3, 4, 5, 6, 7) << 28;
  return as_float8(as_uint8(look_up(as_float8(table), code)) ^ code << 28);
#else
  const numbers magnitude = code & 7u;
  const numbers twice = magnitude < 2u ? magnitude * 0x3f800000u : (magnitude + 254u) << 22;
  return WIDE(as_float)(twice | (code & 8u) << 28) * scale;
#endif
}

// ---- Blocks of 256, of four steps each ----

#define EACH_BLOCK(j, i)                                                                         \
  _Pragma("nounroll") for (int j = 0; j < MICRO_WIDE; ++j) for (int i = 0; i < strip->steps / 4; \
                                                                ++i)
#define SCALES_OF_BLOCK(j, i) ((__local float16*)prepared[j].scales)[i]
#define CODES_OF_PART(j, i, part) ((__local uint8*)prepared[j].codes)[8 * (i) + (part)]

// Of q4_k and q5_k: a scale and a minimum for each of the eight parts.
INLINE float16 scales_and_minima(const __global uchar* block) {
  const uint4 head = as_uint4(LOAD_PAIRS(8, block));
  const uint16 late = (uint16)(0, 0, 0, 0, 0, 0, 0, 0, 48, 48, 48, 48, 48, 48, 48, 48);
  const uint16 low =
      head.s1212121233333333 >> (uint16)(0, 0, 8, 8, 16, 16, 24, 24, 0, 4, 8, 12, 16, 20, 24, 28);
  const uint16 high =
      head.s1212121212121212 >> (uint16)(0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 10, 10, 18, 18, 26, 26);
  const lanes units = of_halves(WIDE(as_ushort)((IN_TWOS(uint))head.s0));
  return convert_float16(as_int16((low & (late ^ 63u)) | (high & late))) *
#if WIDTH == 16
         units;
#else
         units.s0101010101010101;
#endif
}

#define SCALE_OF_PART prepared->scales[4 * s + 2 * PART(v)]
#define LEAST_OF_PART prepared->scales[4 * s + 2 * PART(v) + 1]

PREPARE(q4_k) {
  EACH_BLOCK(j, i) SCALES_OF_BLOCK(j, i) = scales_and_minima(strip->chunks[j] + i * 144);
}

WEIGHTS(q4_k) {
  // In 16 bits, the offset stays one number that all lines share.
  const numbers both = widened_at(chunk + (ushort)(s / 4 * 16 + s * 32) + 16 + IN_PART(v));
  return of_nibbles(both >> (uint)(4 * PART(v)), 0, SCALE_OF_PART, LEAST_OF_PART);
}

// The codes of a part: a nibble of each byte at `low`, under so many bits of each at `high`.
INLINE uint8 joined_bits(const __global uchar* low, int nibble, const __global uchar* high,
                         int first, int count) {
  const uint8 lows = as_uint8(LOAD_PAIRS(16, low)), highs = as_uint8(LOAD_PAIRS(16, high));
  return (lows >> 4 * nibble & IN_EACH_BYTE(15)) |
         ((first < 4 ? highs << (4 - first) : highs >> (first - 4)) &
          IN_EACH_BYTE((16 << count) - 16));
}

PREPARE(q5_k) {
  EACH_BLOCK(j, i) {
    const __global uchar* block = strip->chunks[j] + i * 176;
    SCALES_OF_BLOCK(j, i) = scales_and_minima(block);
    EACH (part, 8)
      CODES_OF_PART(j, i, part) =
          joined_bits(block + 48 + part / 2 * 32, part % 2, block + 16, part, 1);
  }
}

WEIGHTS(q5_k) { return prepared_codes(prepared, s, v) * SCALE_OF_PART - LEAST_OF_PART; }

PREPARE(q6_k) {
  EACH_BLOCK(j, i) {
    const __global uchar* block = strip->chunks[j] + i * 210;
    const float unit = of_halves((shorts_lanes) * (const __global ushort*)(block + 208)).s0;
    SCALES_OF_BLOCK(j, i) = convert_float16(as_char16(LOAD_PAIRS(8, block + 192))) * unit;
    EACH (part, 8) {
      const int side = part / 4, quarter = part % 4;
      const uint8 lifted = joined_bits(block + 64 * side + quarter % 2 * 32, quarter / 2,
                                       block + 128 + 32 * side, 2 * quarter, 2);
      // Less 32, with no borrow from byte to byte.
      CODES_OF_PART(j, i, part) = (lifted + IN_EACH_BYTE(96)) ^ IN_EACH_BYTE(128);
    }
  }
}

WEIGHTS(q6_k) { return prepared_codes(prepared, s, v) * prepared->scales[4 * s + v * WIDTH / 16]; }
