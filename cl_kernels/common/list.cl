// A batch whose entries each have their own places and scalars: see src/gemm/list.hpp. Its views
// are those of the first entry. It has no bias, and the list comes as that operand, in words.
//
// LISTED  whether the batch is a list

typedef struct {
  long offsets[3];  // of A, B and C from the first entry's, in reals
  Scalar alpha, beta;
} ListEntry;

INLINE const __global ListEntry* entry_of(const __global void* list, long start, long entry) {
  return (const __global ListEntry*)((const __global uint*)list + start) + entry;
}

// What a kernel that takes lists adds to its A and to its B. A copy is an ordinary batch.
INLINE long listed_a(const Problem* problem, const __global void* bias, long entry) {
#if LISTED && !PACK_A
  return entry_of(bias, problem->bias.offset, entry)->offsets[0];
#else
  return 0;
#endif
}

INLINE long listed_b(const Problem* problem, const __global void* bias, long entry) {
#if LISTED && !PACK_B
  return entry_of(bias, problem->bias.offset, entry)->offsets[1];
#else
  return 0;
#endif
}
