// The first lanes of a vector in memory, by a single instruction of x86 that touches nothing beyond
// them. element.cl takes edges so, and where there is no such instruction, element by element.
//
// CAN_MASK(type)                 whether there is one for this vector of WIDTH lanes
// MASKS_BYTES                    defined if there is one for any vector of up to 64 bytes
// READ_MASKED(all, from, count)  fills the variable `all`, with 0 after so many of its lanes
// WRITE_MASKED(to, all, count)   stores so many of its lanes

#if defined(__clang__) && defined(__x86_64__) && defined(__AVX__)
#define X86_VECTOR(type, bytes) type __attribute__((vector_size(bytes)))

// A vector of under 16 bytes is the start of a register.
#define MOVE_BY(load, store, type, bytes) \
  {                                       \
    X86_VECTOR(type, bytes) x;            \
    __builtin_memset(&x, 0, bytes);       \
    if (writes) {                         \
      __builtin_memcpy(&x, all, size);    \
      __builtin_ia32_##store;             \
    } else {                              \
      x = __builtin_ia32_##load;          \
      __builtin_memcpy(all, &x, size);    \
    }                                     \
  }

#if defined(__AVX512BW__) && defined(__AVX512VL__)
#define MASKS_BYTES
#define CAN_MASK(type) (sizeof(type) <= 64)
#define MOVE_BITS(bits, type, suffix)                                                            \
  MOVE_BY(loaddqu##suffix##bits##_mask(at, x, mask), storedqu##suffix##bits##_mask(at, x, mask), \
          type, bits / 8)

INLINE void move_masked(bool writes, void* all, size_t size, void* at, size_t lane, int count) {
  const size_t unit = lane < 4 ? 1 : 4;
  const uint units = (count > 0 ? count : 0) * (lane / unit);
  const ulong mask = size / unit == 64 && units == 64 ? ~0ul : (1ul << units) - 1;
  if (unit == 1 && size <= 16) MOVE_BITS(128, char, qi)
  if (unit == 1 && size == 32) MOVE_BITS(256, char, qi)
  if (unit == 1 && size == 64) MOVE_BITS(512, char, qi)
  if (unit == 4 && size <= 16) MOVE_BITS(128, int, si)
  if (unit == 4 && size == 32) MOVE_BITS(256, int, si)
  if (unit == 4 && size == 64) MOVE_BITS(512, int, si)
}
#else
#define CAN_MASK(type) (sizeof(type) >= 4 * WIDTH && sizeof(type) <= 32)

INLINE void move_masked(bool writes, void* all, size_t size, void* at, size_t lane, int count) {
  const int8 words = (int8)(0, 1, 2, 3, 4, 5, 6, 7) < (count > 0 ? count : 0) * (int)(lane / 4);
  const X86_VECTOR(int, 16) four = words.lo;
  const X86_VECTOR(int, 32) eight = words;
  if (size <= 16) MOVE_BY(maskloadps(at, four), maskstoreps(at, four, x), float, 16)
  if (size == 32) MOVE_BY(maskloadps256(at, eight), maskstoreps256(at, eight, x), float, 32)
}
#endif

#define READ_MASKED(all, from, count) \
  move_masked(false, &all, sizeof all, (void*)(size_t)(from), sizeof *(from), count)
#define WRITE_MASKED(to, all, count) \
  move_masked(true, &all, sizeof all, (void*)(size_t)(to), sizeof *(to), count)
#endif
