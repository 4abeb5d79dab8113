// The promises of every family, kept by those for NVIDIA's tensor cores.
#include "support/rig.hpp"
#include "support/temporary.hpp"

#include <bit>
#include <cstring>
#include <numbers>

namespace clgemm::test {
namespace {

Spec sized(Spec spec, Index m, Index n, Index k, const std::string& plan = {}) {
  std::tie(spec.m, spec.n, spec.k, spec.plan) = std::tie(m, n, k, plan);
  return spec;
}

TEST_CASE("the planner takes the tensor cores unasked") {
  SKIP_UNLESS_TENSOR_CORES();
  const Rig rig;
  for (const Index size : {1024, 1539}) {
    check_exact(rig, {.m = size, .n = size, .k = size, .type = Type::bf16});
    CHECK(std::string(last_plan()).starts_with(tensor_families().front()));
  }
}

TEST_CASE("steps that start early take zeros and not the row before") {
  if (std::ranges::count(tensor_families(), "wgmma") == 0) SKIP_TEST("the device has no wgmma");
  const Rig rig;
  const Storage b = GENERATE(Storage{}, by_columns);
  // In each, every other row of A starts in the middle of 32 bytes, behind NaN.
  for (const auto& [k, padding, offset] :
       {std::tuple{1032, 16, 0}, {1024, 8, 8}, {1017, 15, 0}, {8, 16, 8}}) {
    for (const char* cut : {"split_k=1", "split_k=3,stream_k=3,fix_up=1", "split_k=2,fix_up=0"}) {
      check_exact(
          rig, {.m = 262,
                .n = 200,
                .k = k,
                .plan = std::string("wgmma:tile_m=128,tile_n=160,teams=1,skew=2,repack_a=0,") + cut,
                .type = Type::f16,
                .out = Type::f32,
                .a = {.padding = padding, .offset = offset},
                .b = b,
                .beta = 2,
                .bias = Type::f32,
                .bias_per_row = k != 1024});
    }
  }
}

TEST_CASE("a mirrored product is exact with every epilogue") {
  if (std::ranges::count(tensor_families(), "wgmma") == 0) SKIP_TEST("the device has no wgmma");
  const Rig rig;
  const Type out = GENERATE(Type::bf16, Type::f32);
  for (const Index n : {132, 200, 203}) {
    for (const bool per_row : {false, true}) {
      check_exact(rig, {.m = 93,
                        .n = n,
                        .k = 8,
                        .plan = "wgmma:tile_m=128,tile_n=80,teams=1,mirror=1,split_k=1",
                        .type = Type::bf16,
                        .out = out,
                        .b = by_columns,
                        .batch = 2,
                        .alpha = -1,
                        .beta = per_row ? 2 : 0,
                        .bias = out,
                        .bias_per_row = per_row,
                        .activation = relu});
    }
  }
}

void check_100_times(const Spec& spec) {
  INFO(spec);
  const Rig rig;
  Product product(rig, spec);
  if (!is_integer(spec.type)) product.randomise();
  const auto first = product.bits();
  int different = 0;
  for (int round = 1; round < 100; ++round) {
    rig.queue.enqueueFillBuffer(product.c.buffer, cl_uchar{0xff}, 0, first.size());
    different += product.bits() == first ? 0 : 1;
  }
  CHECK(different == 0);
}

TEST_CASE("a large product on tensor cores gives the same bits 100 times") {
  SKIP_UNLESS_TENSOR_CORES();
  const std::string family = EACH_TENSOR_FAMILY();
  const Spec kind =
      GENERATE(Spec{.type = Type::bf16}, Spec{.type = Type::f16, .out = Type::f32},
               Spec{.type = Type::i8}, Spec{.math = F32Math::tf32}, Spec{.math = F32Math::split});
  check_100_times(sized(kind, 2304, 2560, 1040, family));
}

TEST_CASE("a large c64 product on tensor cores gives the same bits 100 times") {
  SKIP_UNLESS_TENSOR_CORES();
  check_100_times({1536, 1024, 520, "mma", Type::c64});
}

TEST_CASE("a product whose copies exceed the scratch limit is exact in pieces") {
  SKIP_UNLESS_TENSOR_CORES();
  const std::string family = EACH_TENSOR_FAMILY();
  Spec spec = GENERATE(Spec{.m = 2301, .n = 2563, .type = Type::bf16, .bias = Type::f32},
                       Spec{.m = 2304,
                            .n = 2568,
                            .c = by_columns,
                            .bias = Type::f32,
                            .bias_per_row = true,
                            .math = F32Math::split},
                       Spec{.m = 515,
                            .n = 517,
                            .type = Type::i8,
                            .b = {.shared = true},
                            .batch = 19,
                            .bias = Type::i32});
  spec = sized(spec, spec.m, spec.n, 259, family + ":repack_a=1,repack_b=1");
  spec.beta = 2;
  Rig rig;
  const Index limit = (spec.math == F32Math::split ? 5500 : 1900) << 10;
  rig.handle.set_scratch_limit(limit);
  Product product(rig, spec);
  product.run();
  CHECK(rig.handle.statistics().scratch_bytes <= static_cast<std::uint64_t>(limit));
}

TEST_CASE("on tensor cores an Inf or NaN spoils only its own row or column") {
  SKIP_UNLESS_TENSOR_CORES();
  const std::string family = EACH_TENSOR_FAMILY();
  const Type type = GENERATE(Type::bf16, Type::f32);
  const Rig rig;
  // With a padding of 3 the lines start on 16 bytes, and NaN follows each within its last 16.
  for (const Index padding : {0, 3}) {
    Product product(rig, {.m = 77,
                          .n = 77,
                          .k = 77,
                          .plan = family,
                          .type = type,
                          .a = {.padding = padding},
                          .b = {.padding = padding},
                          .c = {.padding = padding},
                          .math = F32Math::tf32});
    product.a.host.set(0, 76, 76, infinity);
    product.b.host.set(0, 0, 76, -infinity);
    product.a.host.set(0, 0, 0, not_a_number);
    // A NaN with its payload where tf32 has no bits.
    constexpr std::uint32_t barely_nan = 0x7f800001;
    if (type == Type::f32) std::memcpy(product.b.host.bytes.data(), &barely_nan, sizeof barely_nan);
    product.run();
  }
}

TEST_CASE("tensor cores keep partial sums out of a 16-bit C") {
  SKIP_UNLESS_TENSOR_CORES();
  const std::string family = EACH_TENSOR_FAMILY();
  const Rig rig;
  Product product(rig, {1, 1, 4096, family, GENERATE(Type::f16, Type::bf16)});
  product.a.host.generate([](Index, Index, Index p) {
    return p < 2048 ? 50 : p < 4095 ? -50 : -49;
  });
  product.b.set_all(1);
  CHECK(values_of(product.run()) == std::vector{1.0});
}

TEST_CASE("the quick activations for a 16-bit C are right for every input") {
  SKIP_UNLESS_TENSOR_CORES();
  const Type type = GENERATE(Type::f16, Type::bf16);
  const Activation activation = GENERATE(relu, gelu, gelu_tanh, silu);
  const Rig rig;
  Product product(rig, {.m = 256,
                        .n = 256,
                        .k = 16,
                        .plan = "mma",
                        .type = type,
                        .beta = 1,
                        .activation = activation});
  product.a.set_all(0);
  for (std::size_t bits = 0; bits < 0x10000; ++bits) {
    product.c.host.bytes[2 * bits] = static_cast<std::byte>(bits);
    product.c.host.bytes[2 * bits + 1] = static_cast<std::byte>(bits >> 8);
  }
  const HostMatrix result = product.run();
  const Index minus_infinity = type == Type::f16 ? 0xfc00 : 0xff80;
  CHECK(result.at(0, minus_infinity / 256, minus_infinity % 256) == 0.0);

  // The bound allows far more in the tail, where other libraries' formulas cancel.
  for (int quarters = -48; activation == gelu && type == Type::bf16 && quarters < 0; ++quarters) {
    const double x = quarters / 4.0;
    const auto bits = static_cast<Index>(std::bit_cast<std::uint32_t>(static_cast<float>(x)) >> 16);
    const double exact = x * std::erfc(-x / std::numbers::sqrt2) / 2;
    CAPTURE(x);
    CHECK(std::abs(result.at(0, bits / 256, bits % 256).real() / exact - 1) < 0x1p-8 + 5e-4);
  }
}

TEST_CASE("integer sums wrap on tensor cores") {
  SKIP_UNLESS_TENSOR_CORES();
  const Rig rig;
  Product product(rig, {3, 5, (1 << 17) + 16, EACH_TENSOR_FAMILY(), Type::i8});
  product.a.set_all(-128);
  product.b.set_all(-128);
  CHECK(values_of(product.run()).at(0) == -0x1p31 + 16 * 128 * 128);
}

TEST_CASE("tensor cores reach matrices that lie past 2^32 bytes") {
  SKIP_UNLESS_TENSOR_CORES();
  const std::string family = EACH_TENSOR_FAMILY();
  const Rig rig;
  constexpr Index stride = (Index{1} << 31) + 1024;
  if (rig.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() < 4 * stride)
    SKIP_TEST("the device has no 8 GiB buffers");
  const cl::Buffer buffer(rig.context, CL_MEM_READ_WRITE, 2 * (stride + 768));
  const auto matrix = [&](Index offset) {
    clgemm_matrix view = clgemm_row_major(buffer(), CLGEMM_BF16, 16, 16, 0);
    std::tie(view.offset, view.batch, view.batch_stride) = std::tuple(offset, 2, stride);
    return Matrix(view);
  };
  for (const int entry : {0, 1}) {
    HostMatrix values(Type::bf16, Layout::dense(1, 768));
    values.fill(entry + 1);
    rig.queue.enqueueWriteBuffer(buffer, CL_TRUE, entry * stride * 2, values.bytes.size(),
                                 values.bytes.data());
  }
  gemm(rig.handle, 1, matrix(0), matrix(256), 0, matrix(512), {.plan = family});
  for (const auto& [entry, expected] : {std::pair{0, 16.0}, {1, 64.0}}) {
    HostMatrix c(Type::bf16, Layout::dense(16, 16));
    rig.queue.enqueueReadBuffer(buffer, CL_TRUE, 2 * (entry * stride + 512), c.bytes.size(),
                                c.bytes.data());
    CHECK(values_of(c) == std::vector(256, expected));
  }
}

TEST_CASE("the first calls on tensor cores do not wait for a gated queue") {
  SKIP_UNLESS_TENSOR_CORES();
  const TemporaryFolder folder;
  const TemporaryVariable cold_cache("CLGEMM_CACHE_DIR", folder.path());
  const Rig rig(GENERATE(cl_command_queue_properties{0}, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  // The second needs more scratch than the first.
  Product first(rig, {.m = 257, .n = 259, .k = 261, .type = Type::bf16, .beta = 1});
  Product second(rig, {.m = 513, .n = 515, .k = 517, .beta = 1, .math = F32Math::split});
  first.upload();
  second.upload();
  cl::UserEvent gate(rig.context);
  cl::Event done;
  first.enqueue({.wait_for = {gate}});
  second.enqueue({.wait_for = {gate}, .done = &done});
  rig.queue.flush();
  CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE);
  gate.setStatus(CL_COMPLETE);
  CHECK_EMPTY(first.compare(first.download()));
  CHECK_EMPTY(second.compare(second.download()));
}

TEST_CASE("a PTX edit that fails is reported once and mma runs") {
  if (sm_version() != 90) SKIP_TEST("the device is no Hopper GPU");
  const TemporaryFolder folder;
  const TemporaryVariable cold_cache("CLGEMM_CACHE_DIR", folder.path());
  // The PTX then lacks a directive that the edit needs for tiles of 128 rows.
  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS",
                                  "-Dreqd_work_group_size=work_group_size_hint");
  const Rig rig;
  for (const Type type : {Type::bf16, Type::bf16, Type::f16}) {
    Product product(rig, {.m = 2048, .n = 2048, .k = 1024, .type = type});
    product.enqueue();
    CHECK(std::string(last_plan()).starts_with("mma"));
    CHECK_EMPTY(product.compare(product.download()));
  }
  const std::vector<std::string> reports = rig.handle.reports();
  REQUIRE(reports.size() == 1);
  CHECK_CONTAINS(reports[0], "could not be edited: the PTX does not fix");
}

}  // namespace
}  // namespace clgemm::test
