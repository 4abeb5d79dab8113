// The arithmetic that the routines need beyond GEMM's.

// x * y + addend, element by element.
INLINE lanes times(lanes x, lanes y, lanes addend) {
  if (PARTS == 1) return MAD(x, y, addend);
  lanes re = x, im = x;
  SET_ODD(re, x.even);
  SET_EVEN(im, x.odd);
  return MAD(im, times_i(y), MAD(re, y, addend));
}

#if !INTEGER
// OpenCL lets f32 roots and quotients be off by three units, and GPUs take that liberty. One step
// of Newton's method makes those exact that can be, as the norm of (3, 4) is.
INLINE real root(real x) {
  const real near = sqrt(x);
  const real better = near + fma(-near, near, x) / (2 * near);
  return isfinite(better) ? better : near;
}

#if FUSED || DOUBLE || CPU
INLINE lanes left_over(lanes x, lanes near, lanes y) { return fma(-near, y, x); }
#else
INLINE lanes upper_half(lanes x) { return WIDE(as_float)(WIDE(as_uint)(x) & 0xfffff000u); }

// x - near * y, where fma() would run in software. Halves of 12 bits have exact products, fused or
// not. Where a half could underflow, this gives 0.
INLINE lanes left_over(lanes x, lanes near, lanes y) {
  const lanes a = upper_half(near), b = near - a, c = upper_half(y), d = y - c;
  const lanes least = fmin(fabs(x), fmin(fabs(near), fabs(y)));
  return least > 0x1p-100f ? x - a * c - a * d - b * c - b * d : (lanes)0;
}
#endif

#if CPU
INLINE lanes quotients(lanes x, real y) { return x / y; }
#elif DOUBLE
// A GPU takes several times as long to divide 0, which pads its tiles and fills an identity.
INLINE lanes quotients(lanes x, real y) {
  const lanes result = (x == 0 ? (lanes)0x1p-100 : x) / y;
  return x == 0 ? x * result : result;
}
#else
INLINE lanes quotients(lanes x, real y) {
  const lanes near = x / y, better = near + left_over(x, near, (lanes)y) / y;
  return (isfinite(better) & (near != 0)) ? better : near;
}
#endif

INLINE real quotient(real x, real y) { return quotients((lanes)x, y).s0; }

// x / (re + i im), in Smith's way, which squares nothing. Where one of its sums would overflow, the
// terms are halved first.
INLINE lanes divided(lanes x, real re, real im) {
  if (PARTS == 1) return quotients(x, re);
  const bool flat = fabs(re) >= fabs(im);
  const real large = flat ? re : im, small = flat ? im : re, ratio = quotient(small, large);
  const lanes turned = -times_i(x), whole = flat ? x : turned, part = ratio * (flat ? turned : x);
  const real below = isinf(large + ratio * small) ? 0.5f : 1;
  const lanes above = isinf(whole + part) ? (lanes)0.5f : (lanes)below;
  const lanes scaled =
      quotients(whole * above + part * above, large * below + ratio * small * below);
  return above < below ? 2 * scaled : scaled;
}
#endif
