// The arithmetic of level 1.

// x * y + addend, element by element.
INLINE lanes times(lanes x, lanes y, lanes addend) {
  if (PARTS == 1) return MAD(x, y, addend);
  lanes re = x, im = x;
  re.odd = x.even;
  im.even = x.odd;
  return MAD(im, times_i(y), MAD(re, y, addend));
}

// OpenCL lets f32 roots and quotients be off by three units. One step of Newton's method makes
// those exact that can be, as the norm of (3, 4) is.
INLINE real root(real x) {
  const real near = sqrt(x);
  const real better = near + fma(-near, near, x) / (2 * near);
  return isfinite(better) ? better : near;
}

INLINE real quotient(real x, real y) {
  const real near = x / y;
  const real better = near + fma(-near, y, x) / y;
  return isfinite(better) && near != 0 ? better : near;
}
