// Any lanes of a run of the input. The memory of the others is not touched, and need not exist.
//
// CONTIGUOUS  whether a run's elements are neighbours

// A lane is chosen if all its bits are set, as a comparison leaves them.
#if DOUBLE
#define FLAG long
#else
#define FLAG int
#endif
typedef WIDE(FLAG) flags;

// Where the compiler's target has one instruction for it. A double moves as two floats.
#if defined(CLANG_FOR_CPU) && CONTIGUOUS
#define ADDRESS(at) ((void*)(size_t)(at))
#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__) && WIDTH << DOUBLE == 16
#define BITS_OF(chosen) __builtin_ia32_cvtd2mask512(as_int16(chosen))
#if SHORT_INPUT
#define LOAD_CHOSEN(from, chosen) \
  __builtin_ia32_loaddquhi256_mask(ADDRESS(from), (short16)0, BITS_OF(chosen))
#define STORE_CHOSEN(to, chosen, x) \
  __builtin_ia32_storedquhi256_mask(ADDRESS(to), as_short16(x), BITS_OF(chosen))
#else
#define LOAD_CHOSEN(from, chosen) \
  __builtin_ia32_loadups512_mask(ADDRESS(from), (float16)0, BITS_OF(chosen))
#define STORE_CHOSEN(to, chosen, x) \
  __builtin_ia32_storeups512_mask(ADDRESS(to), as_float16(x), BITS_OF(chosen))
#endif
#elif defined(__AVX__) && WIDTH << DOUBLE == 8 && !SHORT_INPUT
#define LOAD_CHOSEN(from, chosen) __builtin_ia32_maskloadps256(ADDRESS(from), as_int8(chosen))
#define STORE_CHOSEN(to, chosen, x) \
  __builtin_ia32_maskstoreps256(ADDRESS(to), as_int8(chosen), as_float8(x))
#endif
#endif

// The other lanes are 0.
INLINE input_lanes read_chosen(const __global input_t* from, long step, flags chosen) {
#ifdef LOAD_CHOSEN
  return WIDE(JOIN(as_, JOIN(STORED_, INPUT)))(LOAD_CHOSEN(from, chosen));
#else
  FLAG wanted[WIDTH];
  input_t some[WIDTH];
  WIDE(vstore)(chosen, 0, wanted);
  UNROLL(i, WIDTH, {
    some[i] = 0;
    if (wanted[i]) some[i] = from[i / PARTS * step + i % PARTS];
  });
  return WIDE(vload)(0, some);
#endif
}

INLINE void write_chosen(__global input_t* to, long step, flags chosen, input_lanes stored) {
#ifdef STORE_CHOSEN
  STORE_CHOSEN(to, chosen, stored);
#else
  FLAG wanted[WIDTH];
  input_t some[WIDTH];
  WIDE(vstore)(chosen, 0, wanted);
  WIDE(vstore)(stored, 0, some);
  UNROLL(i, WIDTH, if (wanted[i]) to[i / PARTS * step + i % PARTS] = some[i]);
#endif
}
