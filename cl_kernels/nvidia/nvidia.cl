// NVIDIA's instructions from sm_80 on, each behind a name. Local memory goes by its 32-bit address.
//
// OPERAND, OPERAND_BYTES  what the tensor cores multiply, as PTX names it: f16, bf16, tf32, s8,
// f64,
//                         e4m3, e5m2
// SCALED_INTEGERS         if not 0, they sum integers although `real` is float
// ISA                     80 or 90: the architecture whose instructions may be used
// SHORT_OUTPUT            whether C has 16 bits

#define QUOTE(text) #text
#define TEXT(macro) QUOTE(macro)

// A sum as the tensor cores keep it.
#if INTEGER || SCALED_INTEGERS
typedef uint raw_sum;
#define SUM(x) "+r"(x)
#define SUM_TYPE "s32"
#elif DOUBLE
typedef double raw_sum;
#define SUM(x) "+d"(x)
#else
typedef float raw_sum;
#define SUM(x) "+f"(x)
#define SUM_TYPE "f32"
#endif
#define SUMS_4(d, i) SUM(d[i]), SUM(d[i + 1]), SUM(d[i + 2]), SUM(d[i + 3])

// One instruction multiplies a slice: 32 bytes of k, or 64 of f64.
#define SLICE_f16 16
#define SLICE_bf16 16
#define SLICE_tf32 8
#define SLICE_s8 32
#define SLICE_e4m3 32
#define SLICE_e5m2 32
#define SLICE_f64 8
#define SLICE JOIN(SLICE_, OPERAND)

INLINE uint address_of(const __local void* pointer) { return (uint)(ulong)pointer; }
INLINE int lane_id(void) { return get_local_id(0) % 32; }
INLINE void sync_warp(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }

INLINE uint word_from_lane(uint word, int lane) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(lane));
  return word;
}

INLINE bool in_all_lanes(bool holds) {
  uint lanes_that_hold;
  __asm__ volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                   : "=r"(lanes_that_hold)
                   : "r"((uint)holds));
  return lanes_that_hold == UINT_MAX;
}

INLINE real from_lane(real x, int lane) {
#if DOUBLE
  return as_double(
      (uint2)(word_from_lane(as_uint2(x).x, lane), word_from_lane(as_uint2(x).y, lane)));
#else
  return JOIN(as_, REAL)(word_from_lane(as_uint(x), lane));
#endif
}

// ---- Conversions ----

#if SHORT_OUTPUT
INLINE output_lanes round_pair(lanes x) {
  uint pair;
  __asm__("cvt.rn." TEXT(OUTPUT) "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x.y), "f"(x.x));
  return as_ushort2(pair);
}
#endif

INLINE uint round_to_tf32(uint bits) {
#if ISA >= 90  // ties to even, as the copy engine does
  __asm__("cvt.rn.tf32.f32 %0, %0;" : "+r"(bits));
#else
  __asm__("cvt.rna.tf32.f32 %0, %0;" : "+r"(bits));
#endif
  return bits;
}

INLINE float quick_exp2(float x) {
  __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

INLINE float quick_reciprocal(float x) {
  __asm__("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// max(x, 0), but NaN for NaN.
INLINE float positive_part(float x) {
  __asm__("max.NaN.f32 %0, %0, 0f00000000;" : "+f"(x));
  return x;
}

// ---- Copies that do not hold up the work-item ----

// A sum that the compiler cannot see into. Else it keeps each of a row of addresses in registers.
INLINE const __global uchar* further_by(const __global uchar* address, long bytes) {
  __asm__ volatile("add.s64 %0, %0, %1;" : "+l"(address) : "l"(bytes));
  return address;
}

INLINE void copy_16(uint to, const __global uchar* from) {
  __asm__ volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(from));
}

// Reads only `bytes`, and fills the rest with zeros.
INLINE void copy_up_to_16(uint to, const __global uchar* from, int bytes) {
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                   "r"(bytes));
}

// The next two do nothing unless `wanted`. They have no branch, which would keep the compiler from
// spreading the copies among the products.
#define COPY_IF(wanted, cache, size, bytes)                                      \
  __asm__ volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p cp.async." cache    \
                   ".shared.global [%0], [%1], " TEXT(size) ", %2; }" ::"r"(to), \
                   "l"(from), "r"(bytes), "r"((int)wanted))

INLINE void copy_up_to_16_if(bool wanted, uint to, const __global uchar* from, int bytes) {
  COPY_IF(wanted, "cg", 16, bytes);
}

INLINE void copy_16_if(bool wanted, uint to, const __global uchar* from) {
  __asm__ volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }" ::"r"(
          to),
      "l"(from), "r"((int)wanted));
}

// What the level-2 cache is to do with data. It passes a stream faster if it need not keep it.
INLINE ulong cache_policy(bool is_read_once) {
  ulong once, again;
  __asm__("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(once));
  __asm__("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(again));
  return is_read_once ? once : again;
}

INLINE void stream_16_if(bool wanted, uint to, const __global uchar* from, ulong policy) {
  __asm__ volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0;"
      " @p cp.async.cg.shared.global.L2::cache_hint.L2::128B [%0], [%1], 16, %3; }" ::"r"(to),
      "l"(from), "r"((int)wanted), "l"(policy));
}

// One real of 4 bytes or more, or 0 if it is not `inside`.
INLINE void copy_real_if(bool wanted, uint to, const __global uchar* from, bool inside) {
#if OPERAND_BYTES >= 4
  COPY_IF(wanted, "ca", OPERAND_BYTES, inside ? OPERAND_BYTES : 0);
#endif
}

INLINE void close_copy_group(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }
#define AWAIT_COPY_GROUPS_BUT(latest) \
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(latest) : "memory")

#define COPY_OR_CLEAR(cache, size)                                                 \
  __asm__ volatile("{ .reg .pred p; setp.ge.s32 p, %2, %3; cp.async." cache        \
                   ".shared.global.L2::128B [%0], [%1], " size ", p; }" ::"r"(to), \
                   "l"(from), "r"(at), "r"(end))

// 4 or 16 bytes if `at` is below `end`, and else zeros. Only 16 can bypass the level-1 cache.
INLINE void copy_or_clear(uint to, const __global void* from, int bytes, bool cached, int at,
                          int end) {
  if (bytes == 4) {
    COPY_OR_CLEAR("ca", "4");
  } else if (cached) {
    COPY_OR_CLEAR("ca", "16");
  } else {
    COPY_OR_CLEAR("cg", "16");
  }
}

// ---- A warp's matrices ----

INLINE ulong load_8_bytes(uint address) {
  ulong bits;
  __asm__ volatile("ld.shared.b64 %0, [%1];" : "=l"(bits) : "r"(address) : "memory");
  return bits;
}

#define LOAD_MATRICES(options)                                                                   \
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" options ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                   : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                          \
                   : "r"(line)                                                                   \
                   : "memory")

// Four matrices of 8 lines of 16 bytes. Each lane names one line.
INLINE void load_matrices(uint* to, uint line, bool transposed) {
  if (transposed) {
    LOAD_MATRICES(".trans");
  } else {
    LOAD_MATRICES("");
  }
}

// Of 8 x 8 elements of 16 bits, of which each lane has a pair.
INLINE uint transposed_matrix(uint pair) {
  __asm__ volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
  return pair;
}

// sums (16 x 8) += a (16 x SLICE) * b (SLICE x 8)
#if DOUBLE
typedef double word;

INLINE void multiply_8_rows(double* sums, double a, double b) {
  __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : SUM(sums[0]), SUM(sums[1])
                   : "d"(a), "d"(b));
}

INLINE void multiply_in_warp(double* sums, const word* a, const word* b) {
#if ISA >= 90  // where the other has half the speed
  __asm__ volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : SUMS_4(sums, 0)
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
  EACH (i, 4) multiply_8_rows(sums + i % 2 * 2, a[i], b[i / 2]);
#endif
}
#else
typedef uint word;

#define OPERAND_TYPES SUM_TYPE "." TEXT(OPERAND) "." TEXT(OPERAND)

INLINE void multiply_in_warp(raw_sum* sums, const word* a, const word* b) {
  __asm__ volatile("mma.sync.aligned.m16n8k" TEXT(
                       SLICE) ".row.col." OPERAND_TYPES "." SUM_TYPE
                              " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                   : SUMS_4(sums, 0)
                   : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}
#endif
