// f32 as the sum of three bf16 terms, and the rule for when products of such terms can be trusted.

// The leading 8 bits of x, rounded. Taking them away three times leaves nothing.
INLINE float leading_term(float x) { return as_float((as_uint(x) + 0x8000) & 0xffff0000); }

// The biased exponents that occur in an operand, zeros apart. Both members start at 0 and only
// grow, so the order in which work-groups report does not matter.
typedef struct {
  uint largest;
  uint below_255;  // how far the smallest is
} Exponents;

INLINE void note_exponent(Exponents* seen, float x) {
  const uint magnitude = as_uint(x) << 1;
  seen->largest = max(seen->largest, magnitude >> 24);
  seen->below_255 = max(seen->below_255, -magnitude >> 24);
}

// Whether every term is a normal number, no product comes near underflow, and no sum near overflow.
// The region has the Exponents of A and then of B.
INLINE bool terms_hold(const Problem* problem, const __global uint* scratch) {
  const __global Exponents* seen = (const __global Exponents*)(scratch + problem->exponents / 4);
  const int high_a = (int)seen[0].largest - 127, low_a = 128 - (int)seen[0].below_255;
  const int high_b = (int)seen[1].largest - 127, low_b = 128 - (int)seen[1].below_255;
  const int sum_bits = 64 - clz(problem->k * PARTS);
  return max(high_a, high_b) < 127 && high_a + high_b + sum_bits < 125 &&
         min(low_a, low_b) >= -103 && low_a + low_b >= -116;
}

// Of the nine products of a term i and a term j, the three smallest are dropped, and these five are
// summed apart from the leading one. Tensor cores truncate their sums, but so they lose nothing
// that matters of these, and IEEE additions do the rest.
#define EACH_SMALL_PRODUCT(product) \
  product(2, 0) product(0, 2) product(1, 1) product(1, 0) product(0, 1)
