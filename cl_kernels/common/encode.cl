// Rounds runs to the types that convert.cl writes: to nearest, and ties to even.
//
// SM_VERSION  as in DeviceFacts
// SATURATES   whether what is too large for fp8 becomes its largest number. Else that is Inf, or
//             for e4m3 NaN

#define STORED_e4m3 uchar
#define STORED_e5m2 uchar

INLINE lanes encode_f32(lanes x) { return x; }
INLINE WIDE(ushort) encode_f16(lanes x) { return narrow_f16(x); }

INLINE WIDE(ushort) encode_bf16(lanes x) {
#if SM_VERSION >= 80
  // Rounding in integers makes an H200 a fifth slower at decoding.
  IN_TWOS(uint) pairs = 0;
  EACH (i, RUN / 2) {
    uint pair;
    __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x[2 * i + 1]), "f"(x[2 * i]));
    pairs[i] = pair;
  }
  return WIDE(as_ushort)(pairs);
#else
  return narrow_bf16(x);
#endif
}

// `beyond` is the first code that is no number.
INLINE WIDE(uchar) to_fp8(lanes x, uint fraction_bits, uint beyond, uint nan) {
  const uint bias = (64u >> fraction_bits) - 1, dropped = 23 - fraction_bits;
  const WIDE(uint) magnitude = WIDE(as_uint)(x) & 0x7fffffffu;
  const WIDE(uint) rounded = magnitude + ((1u << (dropped - 1)) - 1) + (magnitude >> dropped & 1u);
  const WIDE(uint) normal = (rounded >> dropped) - ((127 - bias) << fraction_bits);
  // The last bit of this sum is worth one subnormal step, so the addition does the rounding.
  const WIDE(uint) subnormal = WIDE(as_uint)(fabs(x) + as_float((128 - bias + dropped) << 23));
  const WIDE(uint) code =
      magnitude < (128 - bias) << 23 ? subnormal : min(normal, (WIDE(uint))(beyond - SATURATES));
  return WIDE(convert_uchar)(x == x ? code | (WIDE(as_uint)(x) >> 24 & 128u) : (WIDE(uint))nan);
}

INLINE WIDE(uchar) encode_e4m3(lanes x) { return to_fp8(x, 3, 0x7f, 0x7f); }
INLINE WIDE(uchar) encode_e5m2(lanes x) { return to_fp8(x, 2, 0x7c, 0x7e); }

INLINE WIDE(char) encode_i8(lanes x) {
  const lanes within = x == x ? clamp(x, (lanes)-128, (lanes)127) : (lanes)0;
  return WIDE(as_char)(WIDE(convert_uchar)(WIDE(as_uint)(within + 0x1.8p23f)));
}
