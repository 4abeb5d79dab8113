// x86's instructions for short types. They multiply `words`: each 32 bits hold WORD_K steps of k.
// The host has made sure that the processor can execute them.
//
// UNIT    I16_PAIRS, DOT_PRODUCTS or AMX
// WORD_K  2 or 4

#define I16_PAIRS 1     // AVX2 and AVX-512, on i8 that is widened
#define DOT_PRODUCTS 2  // VNNI and AVX512_BF16
#define AMX 3

#define USES_TILES (UNIT == AMX)

typedef WIDE(uint) words;

// VNNI takes its first factor as unsigned. That is given x + 128, and the excess of the sums is
// taken away again, which is exact since they wrap.
#define IS_LIFTED (UNIT == DOT_PRODUCTS && INTEGER == 1)
#define LIFT ((words)0x80808080)

#ifndef MODELLED  // The tests bring their own.
#if WIDTH == 16
#define VECTOR "v"
#define ENCODING
#else
#define VECTOR "x"
#define ENCODING "%{vex%} "
#endif

// Adds to each sum the products of the two words in its lane. Nothing saturates.
INLINE lanes add_products(lanes sums, words x, words y) {
#if UNIT == I16_PAIRS
  lanes pairs;
  __asm__("vpmaddwd %2, %3, %1\n vpaddd %1, %0, %0"
          : "+" VECTOR(sums), "=" VECTOR(pairs)
          : VECTOR(y), VECTOR(x));
#elif INTEGER
  __asm__(ENCODING "vpdpbusd %1, %2, %0" : "+" VECTOR(sums) : VECTOR(y), VECTOR(x));
#else
  __asm__("vdpbf16ps %1, %2, %0" : "+" VECTOR(sums) : VECTOR(y), VECTOR(x));
#endif
  return sums;
}

#if WIDTH == 16
// Rounds 32 reals to bf16. Subnormals become 0, as they do in the units.
INLINE words round_both(float16 low, float16 high) {
  words both;
  __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(low), "v"(high));
  return both;
}
#endif

#if UNIT == AMX
// Eight tile registers of 16 rows of 16 words. They belong to the thread, and while it has them the
// system saves 8 KiB more at each switch.
__constant uint tile_shapes[16] = {1,        0, 0, 0, 0x400040, 0x400040,   0x400040,
                                   0x400040, 0, 0, 0, 0,        0x10101010, 0x10101010};
HOLDS_ASSEMBLY void acquire_tiles(void) {
  __asm__ volatile("ldtilecfg (%0)" ::"r"(tile_shapes) : "memory");
}
HOLDS_ASSEMBLY void release_tiles(void) { __asm__ volatile("tilerelease"); }
#define USING_TILES()  // in each function that does. Their values do not outlive it

// A `pitch` is in bytes. STREAM_TILE keeps what it reads from crowding the level-1 cache.
#define MOVE_TILE(instruction, at, pitch) \
  __asm__ volatile(instruction::"r"(at), "r"((long)(pitch)) : "memory")
#define LOAD_TILE(t, from, pitch) MOVE_TILE("tileloadd (%0,%1), %%tmm" #t, from, pitch)
#define STREAM_TILE(t, from, pitch) MOVE_TILE("tileloaddt1 (%0,%1), %%tmm" #t, from, pitch)
#define STORE_TILE(t, to, pitch) MOVE_TILE("tilestored %%tmm" #t ", (%0,%1)", to, pitch)
#define ZERO_TILE(t) __asm__ volatile("tilezero %tmm" #t)

// sums[i][j] += the products of the words x[i][p] and y[p][j], over all p.
#if INTEGER
#define MULTIPLY_TILES(sums, x, y) __asm__ volatile("tdpbssd %tmm" #y ", %tmm" #x ", %tmm" #sums)
#else
#define MULTIPLY_TILES(sums, x, y) __asm__ volatile("tdpbf16ps %tmm" #y ", %tmm" #x ", %tmm" #sums)
#endif
#endif
#endif
