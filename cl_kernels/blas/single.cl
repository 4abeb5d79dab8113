// Single elements, which travel in the first of the lanes.

INLINE void keep(__local real* place, lanes element) {
  place[PARTS - 1] = element.s1;
  place[0] = element.s0;
}

INLINE lanes kept(const __local real* place) {
  lanes element = place[0];
  element.s1 = place[PARTS - 1];
  return element;
}

// sum + (re + i im) * x
INLINE lanes add_product(real re, real im, lanes x, lanes sum) {
  sum = MAD((lanes)re, x, sum);
  return PARTS == 1 ? sum : MAD((lanes)im, times_i(x), sum);
}
