// The searches, for reduce.cl. Each looks for the first NaN among its keys, or else for the first
// largest.
//
// MAGNITUDE  whether a key is |re| + |im|; else it is the real part
// SMALLEST   whether it is negated
// SKIP_NAN   whether NaN is the least of keys instead

typedef int result_t;

// Each lane's best key, and the round that brought it.
typedef struct {
  lanes keys, rounds;
} Tally;

typedef struct {
  real key;
  uint index;
} Partial;

#if SKIP_NAN
#define BEATS(key, other) (!((key) <= (other)) & ((key) == (key)))
#define LEAST_KEY NAN
#else
#define BEATS(key, other) (!((key) <= (other)) & ((other) == (other)))
#define LEAST_KEY (-INFINITY)
#endif

#if DOUBLE
#define LEAST_NORMAL DBL_MIN
#else
#define LEAST_NORMAL FLT_MIN
#endif

// Numbers in the order of re + im, which may overflow. They are half of that sum, but a sum so
// small that halving would round it goes below 0.
INLINE lanes rank_of_sum(lanes re, lanes im) {
  const real least = 2 * LEAST_NORMAL, lift = 0x1p64f;
  const lanes sum = re + im;
  const lanes halved = isinf(sum) ? re * 0.5f + im * 0.5f : sum * 0.5f;
  return sum < least ? sum * lift - least * lift : halved;
}

// Only the first lane of an element counts. What lies past the end cannot win, not even a tie.
INLINE lanes keys_of(lanes x, int count) {
  if (MAGNITUDE + PARTS == 3) {
    x = rank_of_sum(fabs(x), fabs(times_i(x)));
  } else if (MAGNITUDE) {
    x = fabs(x);
  }
  if (SMALLEST) x = -x;
  if (count >= RUN) return x;
  real each[WIDTH];
  WIDE(vstore)(x, 0, each);
  UNROLL(i, WIDTH, each[i] = i / PARTS < count ? each[i] : LEAST_KEY);
  return WIDE(vload)(0, each);
}

INLINE Tally empty_tally(int round) {
  const Tally tally = {(lanes)LEAST_KEY, (lanes)((real)round)};
  return tally;
}

INLINE void join(Tally* tally, Tally later) {
  tally->rounds = BEATS(later.keys, tally->keys) ? later.rounds : tally->rounds;
  tally->keys = BEATS(later.keys, tally->keys) ? later.keys : tally->keys;
}

INLINE void take(Tally* tally, lanes x, lanes y, int round, int count) {
  const Tally run = {keys_of(x, count), (lanes)((real)round)};
  join(tally, run);
}

INLINE Partial candidate(real key, uint index) {
  const Partial made = {key, index};
  return made;
}

INLINE Partial no_partial(void) { return candidate(LEAST_KEY, UINT_MAX); }

INLINE Partial merge(Partial a, Partial b) {
  const bool wins = BEATS(b.key, a.key) | (!BEATS(a.key, b.key) & (b.index < a.index));
  // Given a choice of whole structs with padding, NVIDIA's compiler keeps them in memory.
  return candidate(wins ? b.key : a.key, wins ? b.index : a.index);
}

INLINE Partial condense(Tally tally, long first) {
  real keys[WIDTH], rounds[WIDTH];
  WIDE(vstore)(tally.keys, 0, keys);
  WIDE(vstore)(tally.rounds, 0, rounds);
  Partial best = no_partial();
  UNROLL(i, RUN, {
    best = merge(best, candidate(keys[i * PARTS], first + (int)rounds[i * PARTS] * ROUND + i));
  });
  return best;
}

// The index of no element is UINT_MAX, which is -1 here.
INLINE void write_result(__global result_t* to, Partial best, bool conjugate, long index_base) {
  *to = as_int(best.index) + index_base;
}
