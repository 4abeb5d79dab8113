// Real or complex elements, one at a time, as level 2 takes them.

#define ITEM ((int)get_local_id(0))

#if PARTS == 2
typedef JOIN(REAL, 2) element;

INLINE element add_product(element sum, element a, element x) {
  return MAD((element)x.y, (element)(-a.y, a.x), MAD((element)x.x, a, sum));
}

#define first_of(run) (run).s01

INLINE lanes run_of(const element each[RUN]) {
  real parts[WIDTH];
  UNROLL(i, WIDTH, parts[i] = i % 2 == 0 ? each[i / 2].x : each[i / 2].y);
  return WIDE(vload)(0, parts);
}

INLINE void take_apart(lanes run, element each[RUN]) {
  real parts[WIDTH];
  WIDE(vstore)(run, 0, parts);
  UNROLL(i, RUN, each[i] = (element)(parts[2 * i], parts[2 * i + 1]));
}
#else
typedef real element;
#define add_product(sum, a, x) MAD(a, x, sum)
#define first_of(run) (run).s0
#define run_of(each) WIDE(vload)(0, each)
#define take_apart(run, each) WIDE(vstore)((lanes)(run), 0, each)
#endif

INLINE lanes repeated(element x) {
  element each[RUN];
  UNROLL(i, RUN, each[i] = x);
  return run_of(each);
}

INLINE element total_of(lanes x) {
  element each[RUN];
  take_apart(x, each);
  UNROLL(round, LOG_WIDTH + 1 - PARTS, {
    const int apart = RUN / 2 >> round;
    UNROLL(i, RUN / 2, if (i < apart) each[i] += each[i + apart]);
  });
  return each[0];
}

INLINE element ratio_of(element x, element by) {
  const lanes parts = repeated(by);
  return first_of(divided(repeated(x), parts.s0, parts.s1));
}

INLINE element input_element(const __global input_t* from, bool conjugate) {
  return first_of(conjugate_if(conjugate, widen_input(read_input(from, PARTS, 1))));
}

INLINE element output_element(const __global output_t* from, bool conjugate) {
  return first_of(conjugate_if(conjugate, widen_output(read_output(from, PARTS, 1))));
}
