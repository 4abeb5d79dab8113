// Reads operands of any format as f32, in runs of 4, 8 or 16. src/core/blocks.cpp describes the
// blocks.
//
// decode_FORMAT takes up to `count` elements of a line, from its element p on, and the rest are 0.
// The line starts at `line` and its elements are `step` apart, in the units of its View. Blocks
// give a whole run, so for them p is a multiple of RUN. An `aligned` run is contiguous and starts
// on a multiple of its size, or of 16 bytes if that is less; an `aligned` line of blocks on 16.

#define DECODER(format)                                                                    \
  INLINE lanes decode_##format(const __global uchar* buffer, long line, long step, long p, \
                               int count, bool aligned)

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

// The codes, less `zero`.
INLINE lanes centred(codes code, int zero) {
#if CPU
  return WIDE(convert_float)(WIDE(convert_int)(WIDE(as_uchar)(code)) - zero);
#else
  // A GPU's conversion takes as long as 4 to 8 additions. So a code is made the last digits of a
  // power of two, where it lies in its pair, and that is taken off again.
  const IN_TWOS(ushort) pairs = IN_TWOS(as_ushort)(code);
  LANE_BY_LANE lanes x = 0;
  UNROLL(i, RUN, {
    const float power = i % 2 == 0 ? 0x1p23f : 0x1p15f;
    x[i] = as_float((pairs[i / 2] & 255u << i % 2 * 8) | as_uint(power)) - (power + zero);
  });
  return x;
#endif
}

// e5m2 is the upper half of f16.
INLINE WIDE(ushort) as_upper_halves(codes code) {
  return WIDE(convert_ushort)(WIDE(as_uchar)(code)) << (ushort)8;
}

// ---- Single elements ----

DEFINE_OPERAND(floats, f32, 1)
DEFINE_OPERAND(shorts, bf16, 1)
DEFINE_OPERAND(bytes, byte, 1)

#define PLAIN_AT(role, step) ((const __global role##_t*)buffer + line + p * step)
#define PLAIN_RUN(role)                                            \
  (aligned && count >= RUN && sizeof(role##_lanes) <= 16           \
       ? *ALIGNED(const __global, role##_lanes, PLAIN_AT(role, 1)) \
       : read_##role(PLAIN_AT(role, step), step, count))

DECODER(f32) { return PLAIN_RUN(floats); }
DECODER(f16) { return widen_f16(PLAIN_RUN(shorts)); }
DECODER(bf16) { return widen_bf16(PLAIN_RUN(shorts)); }
DECODER(i8) { return centred(AS_CODES(PLAIN_RUN(bytes)) ^ IN_EACH_BYTE(128), 128); }
DECODER(e5m2) { return widen_f16(as_upper_halves(AS_CODES(PLAIN_RUN(bytes)))); }

// With a 0 put before its exponent, it is an f16 of 1/256 the value. NaN needs a 1 there.
DECODER(e4m3) {
  const IN_TWOS(uint) two = IN_TWOS(as_uint)(as_upper_halves(AS_CODES(PLAIN_RUN(bytes))));
  const IN_TWOS(uint) magnitudes = two >> 1 & 0x3f803f80u;
  const IN_TWOS(uint) nans = (magnitudes + 0x00800080u) & 0x40004000u;
  return widen_f16(WIDE(as_ushort)((two & 0x80008000u) | nans | magnitudes)) * 256;
}

// ---- Blocks ----

// A run of bytes whose address is a multiple of `grain`.
INLINE codes bytes_at(const __global uchar* from, int grain) {
#if !CPU
  if (grain >= RUN) return *ALIGNED(const __global, codes, from);
  if (grain >= 2) return AS_CODES(IN_TWOS(vload)(0, (const __global ushort*)from));
#endif
  return AS_CODES(LOAD_LANES(bytes_lanes, from));
}

// So many bits of each code.
INLINE codes bits_of(codes code, uint first, int count) {
  return code >> first & IN_EACH_BYTE((1u << count) - 1);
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

#define FIND_BLOCK(length, bytes)                                          \
  const __global uchar* block = buffer + line + (ulong)p / length * bytes; \
  const uint i = (uint)p % length;                                         \
  const int grain = aligned && bytes % 16 == 0 ? 16 : 2 - bytes % 2
#define BITS_AT(byte, first, count) bits_of(bytes_at(block + (byte), grain), first, count)

DECODER(q4_0) {
  FIND_BLOCK(32, 18);
  return half_at(block) * centred(BITS_AT(2 + i % 16, i / 16 * 4, 4), 8);
}

DECODER(q8_0) {
  FIND_BLOCK(32, 34);
  return half_at(block) * centred(BITS_AT(2 + i, 0, 8) ^ IN_EACH_BYTE(128), 128);
}

// With three 0s put before its exponent, a code is an e5m2 of 2^-14 the value. GGUF doubles the
// value and halves the scale, and has no negative 0.
DECODER(mxfp4) {
  FIND_BLOCK(32, 17);
  const codes code = BITS_AT(1 + i % 16, i / 16 * 4, 4);
  const codes spread = (code & IN_EACH_BYTE(8)) << 4 | (code & IN_EACH_BYTE(7)) << 1;
  const uint exponent = block[0];
  return as_float(exponent < 2 ? 0x200000u << exponent : (exponent - 1) << 23) *
         MAD(widen_f16(as_upper_halves(spread)), (lanes)0x1p15f, (lanes)0);
}

// The scale or the minimum of a part of 32 elements, from its own word and the one that both share.
INLINE float six_bits(uint own, uint common, uint part) {
  const uint four = part < 4 ? own : (common & IN_EACH_BYTE(15)) | (own >> 2 & IN_EACH_BYTE(48));
  return four >> part % 4 * 8 & 63;
}

// Of q4_k and q5_k.
INLINE lanes in_part(const __global uchar* block, int grain, uint part, codes code) {
  const uint4 head = grain == 16 ? *ALIGNED(const __global, uint4, block)
                                 : as_uint4(vload8(0, (const __global ushort*)block));
  const float scale = from_half(head.x) * six_bits(head.y, head.w, part);
  const float least = from_half(head.x >> 16) * six_bits(head.z, head.w >> 4, part);
  return MAD((lanes)scale, centred(code, 0), (lanes)-least);
}

DECODER(q4_k) {
  FIND_BLOCK(256, 144);
  return in_part(block, grain, i / 32, BITS_AT(16 + i / 64 * 32 + i % 32, i / 32 % 2 * 4, 4));
}

DECODER(q5_k) {
  FIND_BLOCK(256, 176);
  return in_part(
      block, grain, i / 32,
      BITS_AT(48 + i / 64 * 32 + i % 32, i / 32 % 2 * 4, 4) | BITS_AT(16 + i % 32, i / 32, 1) << 4);
}

DECODER(q6_k) {
  FIND_BLOCK(256, 210);
  const uint side = i / 128, quarter = i / 32 % 4;
  const codes code = BITS_AT(64 * side + i % 64, quarter / 2 * 4, 4) |
                     BITS_AT(128 + 32 * side + i % 32, 2 * quarter, 2) << 4;
  return half_at(block + 208) * (char)block[192 + i / 16] * centred(code, 32);
}

// ---- The operands of a coded product, in A_FORMAT and B_FORMAT ----

#ifdef A_FORMAT
// A run along k, from a multiple of RUN on.
INLINE lanes run_of_a(const Problem* problem, const __global uchar* a, long entry, long row, long p,
                      int count) {
  return JOIN(decode_, A_FORMAT)(a, LOCATE(problem->a, entry, row, 0), problem->a.col_stride, p,
                                 count, false) *
         block_scale_of_a(problem, entry, row, p);
}

INLINE lanes run_of_b(const Problem* problem, const __global uchar* b, long entry, long col, long p,
                      int count) {
  return JOIN(decode_, B_FORMAT)(b, LOCATE(problem->b, entry, 0, col), problem->b.row_stride, p,
                                 count, false) *
         block_scale_of_b(problem, entry, col, p);
}
#endif
