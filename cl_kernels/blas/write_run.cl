// From sums to up to `count` elements of an output, whose view may be conjugated.

INLINE void write_run(__global output_t* to, long step, int count, bool conjugate, lanes x) {
  write_output(to, step, count, JOIN(narrow_, OUTPUT)(conjugate_if(conjugate, x)));
}

// to = x + beta * to. beta = 0 must not read it: it may hold NaN.
INLINE void add_run(__global output_t* to, long step, int count, bool conjugate, lanes x,
                    Scalar beta) {
  if (!is_zero(beta))
    x = scale_add(beta, conjugate_if(conjugate, widen_output(read_output(to, step, count))), x);
  write_run(to, step, count, conjugate, x);
}
