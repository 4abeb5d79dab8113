// Hopper's own instructions, each behind a name.
//
// The driver compiles for sm_90, which lacks some of them. Those hide in comments until the host
// has edited the PTX: see src/runtime/ptx_edit.hpp.
//
// OPERAND_B  as OPERAND, which is A's: the two kinds of fp8 can meet
// PRODUCT_N  the columns that one instruction multiplies
#define HIDDEN "//@ "

#define SET_REGISTERS(way, count) \
  __asm__ volatile(HIDDEN "setmaxnreg." #way ".sync.aligned.u32 " #count ";" ::: "memory")

// Puts this work-item's uses of local memory before those of the copy engine and the tensor cores.
INLINE void publish_local_writes(void) {
  __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// ---- Barriers that count arrivals and bytes. Each time both are complete, the phase flips. ----

INLINE void start_barrier(uint barrier, int arrivals) {
  __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                   : "memory");
}

INLINE void arrive(uint barrier) {
  __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

INLINE void arrive_expecting(uint barrier, int bytes) {
  __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                   "r"(bytes)
                   : "memory");
}

INLINE void await_phase(uint barrier, uint phase) {
  __asm__ volatile(
      "{ .reg .pred done;\n"
      "AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra AGAIN;\n}" ::"r"(barrier),
      "r"(phase)
      : "memory");
}

// ---- The copy engine. It moves boxes of 128-byte lines, swizzled in local memory. ----

#define MAP_BYTES 128

// The engine rounds f32 to tf32 as it loads.
#define MAP_TYPE_s8 0
#define MAP_TYPE_e4m3 0
#define MAP_TYPE_e5m2 0
#define MAP_TYPE_i32 3
#define MAP_TYPE_f16 6
#define MAP_TYPE_f32 7
#define MAP_TYPE_bf16 10
#define MAP_TYPE_tf32 11

// Lines of elements, in planes of lines.
typedef struct {
  const __global void* first;
  uint extents[3], box[3];
  long strides[2];  // bytes between lines, and between planes
} Tensor;

#define SET_FIELD(field, bits, operands, value)                                      \
  __asm__ volatile(HIDDEN "tensormap.replace.tile." field ".shared::cta.b1024." bits \
                          " [%0], " operands ";" ::"r"(draft),                       \
                   value                                                             \
                   : "memory")
#define SET_AXIS(axis)                                                      \
  SET_FIELD("global_dim", "b32", #axis ", %1", "r"(tensor->extents[axis])); \
  SET_FIELD("box_dim", "b32", #axis ", %1", "r"(tensor->box[axis]));        \
  SET_FIELD("element_stride", "b32", #axis ", %1", "r"(1))

// Writes a tensor map on the device, so that the host needs no CUDA library. A whole warp calls it,
// with MAP_BYTES of local memory for the draft. Reads past the extents give 0, and writes there are
// dropped, but for the rest of a line's last 16 bytes.
INLINE void write_map(__global uchar* map, __local uint* words, const Tensor* tensor, bool is_c) {
  const uint draft = address_of(words);
  // No instruction sets the L2 promotion. This is how cuTensorMapEncodeTiled asks for 128 bytes,
  // which spares memory the half-used bursts of lines that start anywhere.
  words[lane_id()] = lane_id() == 2 && !is_c ? 2 << 17 : 0;
  sync_warp();
  if (lane_id() == 0) {
    SET_FIELD("global_address", "b64", "%1", "l"(tensor->first));
    SET_FIELD("rank", "b32", "%1", "n"(3 - 1));
    SET_AXIS(0);
    SET_AXIS(1);
    SET_AXIS(2);
    SET_FIELD("global_stride", "b64", "0, %1", "l"(tensor->strides[0]));
    SET_FIELD("global_stride", "b64", "1, %1", "l"(tensor->strides[1]));
    if (is_c) {
      SET_FIELD("elemtype", "b32", "%1", "n"(JOIN(MAP_TYPE_, OUTPUT)));
    } else {
      SET_FIELD("elemtype", "b32", "%1", "n"(JOIN(MAP_TYPE_, OPERAND)));
    }
    SET_FIELD("interleave_layout", "b32", "%1", "n"(0));
    SET_FIELD("swizzle_mode", "b32", "%1", "n"(3));  // 128 bytes
    SET_FIELD("fill_mode", "b32", "%1", "n"(0));
  }
  sync_warp();
  __asm__ volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
      " [%0], [%1], 128;" ::"l"(map),
      "r"(draft)
      : "memory");
  // ptxas 13.0 lets a copy overtake this fence, unless a wait for an empty group follows it.
  __asm__ volatile(
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;\n"
      "cp.async.bulk.commit_group;\n"
      "cp.async.bulk.wait_group.read 0;" ::"l"(map)
      : "memory");
}

INLINE void load_box(uint to, const __global uchar* map, int x, int line, int plane, uint barrier) {
  __asm__ volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
      "l"(map), "r"(x), "r"(line), "r"(plane), "r"(barrier)
      : "memory");
}

INLINE void store_box(uint from, const __global uchar* map, int x, int line, int plane) {
  __asm__ volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.tile.bulk_group [%1, {%2, %3, %4}], [%0];\n"
      "cp.async.bulk.commit_group;" ::"r"(from),
      "l"(map), "r"(x), "r"(line), "r"(plane)
      : "memory");
}

// Counts as a store that has nothing to read.
INLINE void store_nothing(void) { __asm__ volatile("cp.async.bulk.commit_group;" ::: "memory"); }

// Returns when this work-item's stores have read their local memory.
#define AWAIT_STORES_BUT(latest) \
  __asm__ volatile("cp.async.bulk.wait_group.read %0;" ::"n"(latest) : "memory")

// The reverse of load_matrices.
INLINE void store_matrices(uint line, const uint* from) {
  __asm__ volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(line),
                   "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
                   : "memory");
}

// ---- Products of a warp group, which read both operands from local memory ----

// Describes a tile of swizzled 128-byte lines. If those do not run along k, each 64 outer positions
// are a panel of their own.
#define PANEL_BYTES (64 * 128)
INLINE ulong describe_tile(uint address) {
  const uint start = address >> 4 & 0x3fff, panels = PANEL_BYTES >> 4, eight_lines = 1024 >> 4;
  return upsample(eight_lines | 1u << 30, start | panels << 16);
}

INLINE ulong moved_on(ulong description, int bytes) {
  return as_ulong(as_uint2(description) + (uint2)(bytes >> 4, 0));
}

// A lane's sums of so many columns: as the instruction names them, and as the compiler does.
// clang-format off
#define REGISTERS_16 "%3,%4,%5,%6,%7,%8,%9,%10"
#define REGISTERS_32 REGISTERS_16 ",%11,%12,%13,%14,%15,%16,%17,%18"
#define REGISTERS_48 REGISTERS_32 ",%19,%20,%21,%22,%23,%24,%25,%26"
#define REGISTERS_64 REGISTERS_48 ",%27,%28,%29,%30,%31,%32,%33,%34"
#define REGISTERS_80 REGISTERS_64 ",%35,%36,%37,%38,%39,%40,%41,%42"
#define REGISTERS_96 REGISTERS_80 ",%43,%44,%45,%46,%47,%48,%49,%50"
#define REGISTERS_112 REGISTERS_96 ",%51,%52,%53,%54,%55,%56,%57,%58"
#define REGISTERS_128 REGISTERS_112 ",%59,%60,%61,%62,%63,%64,%65,%66"
#define REGISTERS_144 REGISTERS_128 ",%67,%68,%69,%70,%71,%72,%73,%74"
#define REGISTERS_160 REGISTERS_144 ",%75,%76,%77,%78,%79,%80,%81,%82"
#define REGISTERS_176 REGISTERS_160 ",%83,%84,%85,%86,%87,%88,%89,%90"
#define REGISTERS_192 REGISTERS_176 ",%91,%92,%93,%94,%95,%96,%97,%98"
#define REGISTERS_208 REGISTERS_192 ",%99,%100,%101,%102,%103,%104,%105,%106"
#define REGISTERS_224 REGISTERS_208 ",%107,%108,%109,%110,%111,%112,%113,%114"
#define REGISTERS_240 REGISTERS_224 ",%115,%116,%117,%118,%119,%120,%121,%122"
#define REGISTERS_256 REGISTERS_240 ",%123,%124,%125,%126,%127,%128,%129,%130"
// clang-format on
#define SUMS_8(d, i) SUMS_4(d, i), SUMS_4(d, i + 4)
#define COLUMNS_16(d) SUMS_8(d, 0)
#define COLUMNS_32(d) COLUMNS_16(d), SUMS_8(d, 8)
#define COLUMNS_48(d) COLUMNS_32(d), SUMS_8(d, 16)
#define COLUMNS_64(d) COLUMNS_48(d), SUMS_8(d, 24)
#define COLUMNS_80(d) COLUMNS_64(d), SUMS_8(d, 32)
#define COLUMNS_96(d) COLUMNS_80(d), SUMS_8(d, 40)
#define COLUMNS_112(d) COLUMNS_96(d), SUMS_8(d, 48)
#define COLUMNS_128(d) COLUMNS_112(d), SUMS_8(d, 56)
#define COLUMNS_144(d) COLUMNS_128(d), SUMS_8(d, 64)
#define COLUMNS_160(d) COLUMNS_144(d), SUMS_8(d, 72)
#define COLUMNS_176(d) COLUMNS_160(d), SUMS_8(d, 80)
#define COLUMNS_192(d) COLUMNS_176(d), SUMS_8(d, 88)
#define COLUMNS_208(d) COLUMNS_192(d), SUMS_8(d, 96)
#define COLUMNS_224(d) COLUMNS_208(d), SUMS_8(d, 104)
#define COLUMNS_240(d) COLUMNS_224(d), SUMS_8(d, 112)
#define COLUMNS_256(d) COLUMNS_240(d), SUMS_8(d, 120)

#define TRANSPOSED_0 1
#define TRANSPOSED_1 0
#if INTEGER || SCALED_INTEGERS
#define MODIFIERS ""
#elif OPERAND_BYTES != 2
#define MODIFIERS ", 1, 1"
#else
#define MODIFIERS \
  ", 1, 1, " TEXT(JOIN(TRANSPOSED_, A_ALONG_K)) ", " TEXT(JOIN(TRANSPOSED_, B_ALONG_K))
#endif

// Starts sums (64 x PRODUCT_N) = a (64 x SLICE) * b (SLICE x PRODUCT_N), plus the old sums if
// `keep`. The inputs pose as outputs so that their numbers do not depend on PRODUCT_N.
INLINE void start_product(raw_sum* sums, ulong a, ulong b, int keep) {
  __asm__ volatile(
      "{ .reg .pred keep; setp.ne.b32 keep, %2, 0;\n" HIDDEN
      "wgmma.mma_async.sync.aligned.m64n" TEXT(PRODUCT_N) "k" TEXT(SLICE) "." SUM_TYPE "." TEXT(
          OPERAND) "." TEXT(OPERAND_B) " {" JOIN(REGISTERS_, PRODUCT_N) "}, %0, %1, keep" MODIFIERS
                                                                        ";\n}"
      : "+l"(a), "+l"(b), "+r"(keep), JOIN(COLUMNS_, PRODUCT_N)(sums));
}

INLINE void open_product_group(void) {
  __asm__ volatile(HIDDEN "wgmma.fence.sync.aligned;" ::: "memory");
}
INLINE void close_product_group(void) {
  __asm__ volatile(HIDDEN "wgmma.commit_group.sync.aligned;" ::: "memory");
}

INLINE void await_previous_group(void) {
  __asm__ volatile(HIDDEN "wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

INLINE void await_all_groups(void) {
  __asm__ volatile(HIDDEN "wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

// After that, this keeps the compiler from reading the sums any earlier.
INLINE void take_sums(raw_sum* sums) {
  __asm__ volatile("" : JOIN(COLUMNS_, PRODUCT_N)(sums)::"memory");
}

// Has the compiler compute it here, and not keep what it is made of for later.
INLINE void settle(float* x) { __asm__ volatile("" : "+f"(*x)); }
