// Reads operands of any format as f32. src/core/blocks.cpp describes the blocks.
//
// decode_FORMAT takes up to `count` elements of a line, from its element p on, and the rest are 0.
// The line starts at `line` and its elements are `step` apart, in the units of its View. Blocks
// give a whole run, so for them p is a multiple of RUN.

DEFINE_OPERAND(floats, f32, 1)
DEFINE_OPERAND(shorts, bf16, 1)
DEFINE_OPERAND(bytes, byte, 1)

#define DECODER(format)                                                                    \
  INLINE lanes decode_##format(const __global uchar* buffer, long line, long step, long p, \
                               int count)
#define PLAIN_RUN(role) read_##role((const __global role##_t*)buffer + line + p * step, step, count)

typedef WIDE(uint) codes;

DECODER(f32) { return PLAIN_RUN(floats); }
DECODER(f16) { return widen_f16(PLAIN_RUN(shorts)); }
DECODER(bf16) { return widen_bf16(PLAIN_RUN(shorts)); }
DECODER(i8) { return WIDE(convert_float)(WIDE(as_char)(PLAIN_RUN(bytes))); }
DECODER(e5m2) { return widen_f16(WIDE(convert_ushort)(PLAIN_RUN(bytes)) << (ushort)8); }

DECODER(e4m3) {
  const codes bits = WIDE(convert_uint)(PLAIN_RUN(bytes)), magnitude = bits & 0x7fu;
  const lanes x = magnitude < 8u ? WIDE(convert_float)(magnitude) * 0x1p-9f
                                 : WIDE(as_float)((magnitude << 20) + (120u << 23));
  return WIDE(as_float)((magnitude == 0x7fu ? (codes)0x7fc00000u : WIDE(as_uint)(x)) |
                        (bits & 0x80u) << 24);
}

// ---- Blocks ----

// So many bits of each of a run of bytes.
INLINE codes bits_at(const __global uchar* from, int first, int count) {
  return WIDE(convert_uint)(LOAD_LANES(bytes_lanes, from)) >> (uint)first & ((1u << count) - 1);
}

INLINE lanes centred(codes code, int zero) {
  return WIDE(convert_float)(WIDE(as_int)(code) - zero);
}
INLINE float half_at(const __global uchar* at) { return vload_half(0, (const __global half*)at); }

#define FIND_BLOCK(length, bytes)                                          \
  const __global uchar* block = buffer + line + (ulong)p / length * bytes; \
  const int i = (uint)p % length

DECODER(q4_0) {
  FIND_BLOCK(32, 18);
  return half_at(block) * centred(bits_at(block + 2 + i % 16, i / 16 * 4, 4), 8);
}

DECODER(q8_0) {
  FIND_BLOCK(32, 34);
  return half_at(block) * centred(bits_at(block + 2 + i, 0, 8) ^ 128u, 128);
}

DECODER(mxfp4) {
  FIND_BLOCK(32, 17);
  const codes code = bits_at(block + 1 + i % 16, i / 16 * 4, 4);
  // Twice the magnitudes of E2M1, in a digit each.
  const WIDE(int) twice = WIDE(as_int)((codes)0xc8643210u >> (code & 7u) * 4u & 15u);
  const uint exponent = block[0];
  return as_float(exponent < 2 ? 0x200000u << exponent : (exponent - 1) << 23) *
         WIDE(convert_float)(code < 8u ? twice : -twice);
}

// The scale (`which` is 0) or the minimum (1) of a part of 32 elements, in q4_k and q5_k.
INLINE float six_bits(const __global uchar* block, int part, int which) {
  const int own = block[4 + 4 * which + part % 4];
  return part < 4 ? own & 63 : (block[8 + part] >> 4 * which & 15) | own >> 6 << 4;
}

INLINE lanes in_part(const __global uchar* block, int part, codes code) {
  return half_at(block) * six_bits(block, part, 0) * centred(code, 0) -
         half_at(block + 2) * six_bits(block, part, 1);
}

DECODER(q4_k) {
  FIND_BLOCK(256, 144);
  return in_part(block, i / 32, bits_at(block + 16 + i / 64 * 32 + i % 32, i / 32 % 2 * 4, 4));
}

DECODER(q5_k) {
  FIND_BLOCK(256, 176);
  return in_part(block, i / 32,
                 bits_at(block + 48 + i / 64 * 32 + i % 32, i / 32 % 2 * 4, 4) |
                     bits_at(block + 16 + i % 32, i / 32, 1) << 4);
}

DECODER(q6_k) {
  FIND_BLOCK(256, 210);
  const int side = i / 128, quarter = i / 32 % 4;
  const codes code = bits_at(block + 64 * side + i % 64, quarter / 2 * 4, 4) |
                     bits_at(block + 128 + 32 * side + i % 32, 2 * quarter, 2) << 4;
  return half_at(block + 208) * (char)block[192 + i / 16] * centred(code, 32);
}

// Which of the blocks of scales a position is in. A length of 0 stands for the whole side.
#define SCALE_BLOCK(position, length) \
  ((length) > 0 ? (long)((ulong)(position) / ((length) + !(length))) : 0)

// ---- The operands of a coded product ----
//
// A_FORMAT, B_FORMAT
// A_BLOCK_SCALES                whether A has scales that the epilogue cannot apply; likewise B
// A_SCALE_OUTER, A_SCALE_DEPTH  the rows and the steps of k that share one; likewise B's columns

#ifdef A_FORMAT
INLINE float block_scale_of_a(const Problem* problem, long entry, long row, long p) {
#if A_BLOCK_SCALES
  return *EXTRA_AT(const float, problem->a_scales, entry, SCALE_BLOCK(row, A_SCALE_OUTER),
                   SCALE_BLOCK(p, A_SCALE_DEPTH));
#else
  return 1;
#endif
}

INLINE float block_scale_of_b(const Problem* problem, long entry, long col, long p) {
#if B_BLOCK_SCALES
  return *EXTRA_AT(const float, problem->b_scales, entry, SCALE_BLOCK(p, B_SCALE_DEPTH),
                   SCALE_BLOCK(col, B_SCALE_OUTER));
#else
  return 1;
#endif
}

// A run along k, from a multiple of RUN on.
INLINE lanes run_of_a(const Problem* problem, const __global uchar* a, long entry, long row, long p,
                      int count) {
  return JOIN(decode_, A_FORMAT)(a, LOCATE(problem->a, entry, row, 0), problem->a.col_stride, p,
                                 count) *
         block_scale_of_a(problem, entry, row, p);
}

INLINE lanes run_of_b(const Problem* problem, const __global uchar* b, long entry, long col, long p,
                      int count) {
  return JOIN(decode_, B_FORMAT)(b, LOCATE(problem->b, entry, 0, col), problem->b.row_stride, p,
                                 count) *
         block_scale_of_b(problem, entry, col, p);
}
#endif
