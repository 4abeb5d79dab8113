// Elements that work-groups hand to each other within a launch, through memory that starts as 0.
// OpenCL does not promise that this works, so it is for NVIDIA's driver alone.
//
// A work-group takes its job by ticket, and waits only for earlier tickets. Those have started, so
// none waits for ever. A real travels as a word that is never 0. It thus announces itself, with no
// flag or fence, which would each cost another trip to the cache.

#if DOUBLE
typedef ulong word;
#define as_word as_ulong
#else
typedef uint word;
#define as_word as_uint
#endif

// As in src/blas/substitution.cpp: the words follow.
typedef struct {
  uint tickets, padding[31];
} Relay;

INLINE uint take_ticket(__global Relay* relay, __local uint* ticket) {
  if (ITEM == 0) *ticket = atomic_inc(&relay->tickets);
  barrier(CLK_LOCAL_MEM_FENCE);
  return *ticket;
}

INLINE volatile __global word* words_of(__global Relay* relay, long place) {
  return (volatile __global word*)(relay + 1) + place * PARTS;
}

// The one NaN whose complement is 0 becomes another.
INLINE word word_for(real x) { return max(~as_word(x), (word)1); }

INLINE void send(__global Relay* relay, long place, element x) {
  const lanes parts = repeated(x);
  words_of(relay, place)[0] = word_for(parts.s0);
  if (PARTS == 2) words_of(relay, place)[1] = word_for(parts.s1);
}

INLINE element receive(__global Relay* relay, long place) {
  const volatile __global word* const words = words_of(relay, place);
  word first, last;
  do {
    first = words[0];
    last = PARTS == 1 ? first : words[1];
  } while (first == 0 || last == 0);
  return first_of((lanes)(JOIN(as_, REAL)(~first), JOIN(as_, REAL)(~last)));
}
