/* Conversions between float and IEEE half precision on the host, with CLBlast's results. */
#ifndef CLBLAST_HALF_H_
#define CLBLAST_HALF_H_

#include <string.h>

typedef unsigned short half;

/** Rounds toward zero, but gives infinity from 2^16 on. */
static inline half FloatToHalf(float value) {
  unsigned bits;
  memcpy(&bits, &value, sizeof bits);
  const unsigned sign = bits >> 16 & 0x8000u, exponent = bits >> 23 & 0xFFu;
  const unsigned fraction = bits & 0x7FFFFFu;
  if (exponent > 142) return (half)(sign | 0x7C00u | (exponent == 255 ? fraction >> 13 : 0));
  if (exponent > 112) return (half)(sign | (exponent - 112) << 10 | fraction >> 13);
  return (half)(sign | (exponent > 102 ? (fraction | 0x800000u) >> (126 - exponent) : 0));
}

static inline float HalfToFloat(half value) {
  const unsigned exponent = value >> 10 & 0x1Fu, fraction = value & 0x3FFu;
  const unsigned bits = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
  float size = (float)fraction / 16777216.0f;
  if (exponent != 0) memcpy(&size, &bits, sizeof size);
  return value & 0x8000u ? -size : size;
}

#endif /* CLBLAST_HALF_H_ */
