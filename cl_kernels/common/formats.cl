// Reads operands of any format as f32, in runs of 4, 8 or 16. src/core/blocks.cpp describes the
// blocks.
//
// decode_FORMAT takes up to `count` elements of a line, from its element p + `further` on, and the
// rest are 0. The line starts at `line` and its elements are `step` apart, in the units of its
// View. An `aligned` run is contiguous and starts on a multiple of its size, or of 16 bytes if that
// is less; an `aligned` line of blocks starts on 16.
//
// Blocks give a whole run, so for them p is a multiple of RUN. `further` is a constant that has no
// bit in common with p. By it a compiler sees what several runs share.

// A GPU's kernel that is forced on a CPU keeps its ways, so that they can be tested there.
#ifndef AS_FOR_GPUS
#define AS_FOR_GPUS !CPU
#endif

#define DECODER(format)                                                                    \
  INLINE lanes decode_##format(const __global uchar* buffer, long line, long step, long p, \
                               uint further, int count, bool aligned)

// A run of bytes, as words of four and as pairs, since GPUs have no vectors of bytes.
#if WIDTH == 4
#define IN_FOURS(name) name
#define IN_TWOS(name) name##2
#elif WIDTH == 8
#define IN_FOURS(name) name##2
#define IN_TWOS(name) name##4
#else
#define IN_FOURS(name) name##4
#define IN_TWOS(name) name##8
#endif
typedef IN_FOURS(uint) codes;
#define AS_CODES IN_FOURS(as_uint)
#define IN_EACH_BYTE(bits) ((bits)*0x01010101u)

// So many bits of each code.
INLINE codes bits_of(codes code, uint first, uint count) {
  return code >> first & IN_EACH_BYTE((1u << count) - 1);
}

// The same as numbers, less `zero`.
INLINE lanes centred(codes code, uint first, uint count, int zero) {
#if !AS_FOR_GPUS
  return WIDE(convert_float)(WIDE(convert_int)(WIDE(as_uchar)(bits_of(code, first, count))) - zero);
#else
  // A GPU's conversion takes as long as 4 to 8 additions. So the bits stay where they lie in their
  // pair, as the units of a power of two, which is taken off again. The offset is 0, but keeps that
  // power in a register: an instruction has room for only one constant.
  const IN_TWOS(ushort) pairs = IN_TWOS(as_ushort)(code);
  LANE_BY_LANE lanes x = 0;
  UNROLL(i, RUN, {
    const uint place = first + i % 2 * 8;
    const uint power = (150 - place) << 23;
    const uint bits = pairs[i / 2] & ((1u << count) - 1) << place;
    x[i] = as_float(bits | (power + (uint)get_global_offset(0))) - (as_float(power) + zero);
  });
  return x;
#endif
}

// Each word has two f16, of the run's even elements or of its odd ones.
INLINE lanes from_halves(codes even, codes odd) {
  LANE_BY_LANE WIDE(ushort) bits = 0;
  UNROLL(i, RUN, {
    LANE_BY_LANE ushort one = IN_TWOS(as_ushort)(i % 2 == 0 ? even : odd)[i / 2];
    bits[i] = one;
  });
  return widen_f16(bits);
}

// e5m2 is the upper half of f16.
INLINE lanes from_e5m2(codes code) {
  return from_halves(code << 8 & 0xff00ff00u, code & 0xff00ff00u);
}

// ---- Single elements ----

DEFINE_OPERAND(floats, f32, 1)
DEFINE_OPERAND(shorts, bf16, 1)
#if AS_FOR_GPUS
typedef uchar bytes_t;
typedef WIDE(uchar) bytes_lanes;

// Intel's compiler would keep the usual array in memory.
INLINE bytes_lanes read_bytes(const __global uchar* from, long step, int count) {
  LANE_BY_LANE bytes_lanes some = 0;
  UNROLL(i, RUN, if (i < count) some[i] = from[i * step]);
  return some;
}
#else
DEFINE_OPERAND(bytes, byte, 1)
#endif

#define PLAIN_AT(role, step) ((const __global role##_t*)buffer + line + (p + further) * step)
// NVIDIA's compiler would cut up a load of anything less than words.
#define PLAIN_RUN(role, words)                              \
  (AS_FOR_GPUS && aligned && count >= RUN                   \
       ? *ALIGNED(const __global, words, PLAIN_AT(role, 1)) \
       : JOIN(as_, words)(read_##role(PLAIN_AT(role, step), aligned ? 1 : step, count)))
#define BYTES PLAIN_RUN(bytes, IN_FOURS(uint))
#define SHORTS WIDE(as_ushort)(PLAIN_RUN(shorts, IN_TWOS(uint)))

DECODER(f32) {
#if WIDTH == 8
  const __global float4* halves = ALIGNED(const __global, float4, PLAIN_AT(floats, 1));
  if (aligned && count >= RUN) return SIDE_BY_SIDE(halves[0], halves[1]);
#elif WIDTH == 4
  if (aligned && count >= RUN) return *ALIGNED(const __global, lanes, PLAIN_AT(floats, 1));
#endif
  return read_floats(PLAIN_AT(floats, step), aligned ? 1 : step, count);
}

DECODER(f16) { return widen_f16(SHORTS); }
DECODER(bf16) { return widen_bf16(SHORTS); }
DECODER(i8) { return centred(BYTES ^ IN_EACH_BYTE(128), 0, 8, 128); }
DECODER(e5m2) { return from_e5m2(BYTES); }

// With a 0 put before its exponent, it is an f16 of 1/256 the value. NaN needs a 1 there.
DECODER(e4m3) {
  const codes code = BYTES, magnitude = code & IN_EACH_BYTE(127);
  const codes longer = magnitude | ((magnitude + IN_EACH_BYTE(1)) & IN_EACH_BYTE(128));
  return 256 * from_halves((longer << 7 & 0x7f807f80u) | (code << 8 & 0x80008000u),
                           (longer >> 1 & 0x7f807f80u) | (code & 0x80008000u));
}

// ---- Blocks ----

// A run of bytes whose address is a multiple of `grain`.
INLINE codes bytes_at(const __global uchar* from, int grain) {
#if AS_FOR_GPUS
  if (grain >= RUN) return *ALIGNED(const __global, codes, from);
  if (grain >= 2) return AS_CODES(IN_TWOS(vload)(0, (const __global ushort*)from));
#endif
  return AS_CODES(LOAD_LANES(bytes_lanes, from));
}

#if CPU && !MESA
// PoCL has the processor's instruction only for vectors.
INLINE float from_half(ushort bits) {
  const ushort4 all = bits;
  return vload_half4(0, (const half*)&all).x;
}
INLINE float half_at(const __global uchar* at) { return from_half(*(const __global ushort*)at); }
#else
INLINE float from_half(ushort bits) { return vload_half(0, (const half*)&bits); }
INLINE float half_at(const __global uchar* at) { return vload_half(0, (const __global half*)at); }
#endif

#define FIND_BLOCK(length, bytes)                                           \
  const __global uchar* block =                                             \
      buffer + line + (ulong)p / length * bytes + further / length * bytes; \
  const int grain = aligned && bytes % 16 == 0 ? 16 : 2 - bytes % 2
#define BYTES_AT(byte) bytes_at(block + (byte), grain)
// Which of so many pieces of `length` elements the run is in, of those that follow each other.
#define WHICH(count, length) ((long)((uint)p / length % count) + further / length % count)

DECODER(q4_0) {
  FIND_BLOCK(32, 18);
  return half_at(block) * centred(BYTES_AT(2 + WHICH(16, 1)), 4 * WHICH(2, 16), 4, 8);
}

DECODER(q8_0) {
  FIND_BLOCK(32, 34);
  return half_at(block) * centred(BYTES_AT(2 + WHICH(32, 1)) ^ IN_EACH_BYTE(128), 0, 8, 128);
}

// With three 0s put before its exponent, a code is an e5m2 of 2^-14 the value. GGUF doubles the
// value and halves the scale, and has no negative 0.
DECODER(mxfp4) {
  FIND_BLOCK(32, 17);
  const codes code = BYTES_AT(1 + WHICH(16, 1)) >> (uint)(4 * WHICH(2, 16));
  const codes magnitude = code & IN_EACH_BYTE(7);
  const codes sign = code & (magnitude + IN_EACH_BYTE(7)) & IN_EACH_BYTE(8);
  const uint exponent = block[0];
  return as_float(exponent < 2 ? 0x200000u << exponent : (exponent - 1) << 23) *
         (from_e5m2(sign << 4 | magnitude << 1) * 0x1p15f);
}

// The scales or the minima of four parts of 32 elements: from their own word, or in the second half
// of a block also from one that both have in common.
INLINE uint six_bits(uint own, uint common, bool is_second_half) {
  return is_second_half ? (common & IN_EACH_BYTE(15)) | (own >> 2 & IN_EACH_BYTE(48)) : own;
}

// Of q4_k and q5_k.
INLINE lanes in_part(const __global uchar* block, int grain, uint side, uint part, lanes code) {
  const uint4 head = grain == 16 ? *ALIGNED(const __global, uint4, block)
                                 : as_uint4(vload8(0, (const __global ushort*)block));
  const float scale = from_half(head.x) * (six_bits(head.y, head.w, side) >> 8 * part & 63);
  const float least =
      from_half(head.x >> 16) * (six_bits(head.z, head.w >> 4, side) >> 8 * part & 63);
  return MAD((lanes)scale, code, (lanes)-least);
}

DECODER(q4_k) {
  FIND_BLOCK(256, 144);
  const codes low = BYTES_AT(16 + 32 * WHICH(4, 64) + WHICH(32, 1));
  return in_part(block, grain, WHICH(2, 128), WHICH(4, 32), centred(low, 4 * WHICH(2, 32), 4, 0));
}

DECODER(q5_k) {
  FIND_BLOCK(256, 176);
  const codes low = bits_of(BYTES_AT(48 + 32 * WHICH(4, 64) + WHICH(32, 1)), 4 * WHICH(2, 32), 4);
  const codes high = bits_of(BYTES_AT(16 + WHICH(32, 1)), WHICH(8, 32), 1);
  return in_part(block, grain, WHICH(2, 128), WHICH(4, 32), centred(low | high << 4, 0, 8, 0));
}

DECODER(q6_k) {
  FIND_BLOCK(256, 210);
  const codes low = bits_of(BYTES_AT(64 * WHICH(2, 128) + WHICH(64, 1)), 4 * WHICH(2, 64), 4);
  const codes high =
      bits_of(BYTES_AT(128 + 32 * WHICH(2, 128) + WHICH(32, 1)), 2 * WHICH(4, 32), 2);
  const int scale = (char)block[192 + WHICH(16, 16)];
  return half_at(block + 208) * scale * centred(low | high << 4, 0, 8, 32);
}

// ---- The operands of a coded product, in A_FORMAT and B_FORMAT ----

#ifdef A_FORMAT
// A run along k, from a multiple of RUN on.
INLINE lanes run_of_a(const Problem* problem, const __global uchar* a, long entry, long row, long p,
                      int count) {
  return JOIN(decode_, A_FORMAT)(a, LOCATE(problem->a, entry, row, 0), problem->a.col_stride, p, 0,
                                 count, false) *
         block_scale_of_a(problem, entry, row, p);
}

INLINE lanes run_of_b(const Problem* problem, const __global uchar* b, long entry, long col, long p,
                      int count) {
  return JOIN(decode_, B_FORMAT)(b, LOCATE(problem->b, entry, 0, col), problem->b.row_stride, p, 0,
                                 count, false) *
         block_scale_of_b(problem, entry, col, p);
}
#endif
