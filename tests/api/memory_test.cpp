// Shifted host memory, write-only buffers, and the scratch.
#include "support/rig.hpp"

namespace clgemm::test {
namespace {

TEST_CASE("an offset may make up for the misalignment of host memory") {
  std::array<std::vector<std::byte>, 3> memory;  // outlives the buffers
  const Rig rig;
  const Type type = GENERATE(Type::f32, Type::bf16);
  const Storage shifted{.offset = 8 / size_of(type)};
  Product product(
      rig, {.m = 128, .n = 128, .k = 128, .type = type, .a = shifted, .b = shifted, .c = shifted});
  for (int i = 0; Operand * operand : {&product.a, &product.b, &product.c}) {
    const auto& bytes = operand->host.bytes;
    memory[i].resize(8 + bytes.size());
    std::byte* start = memory[i++].data() + 8;
    std::ranges::copy(bytes, start);
    operand->buffer = cl::Buffer(rig.context, CL_MEM_USE_HOST_PTR, bytes.size(), start);
  }
  product.run();
}

TEST_CASE("a write-only C is never read") {
  const Rig rig;
  Product product(rig, {9, 20, 700, EACH_FAMILY()});
  product.c.buffer = cl::Buffer(rig.context, CL_MEM_WRITE_ONLY, product.c.host.bytes.size());
  product.run();
  CHECK(!contains(last_plan(), "carry_m=0"));
}

TEST_CASE("scratch stays flat with many calls in flight") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const Rig rig;
  Product product(rig, {33, 9, 101, "tiled:repack_a=1,repack_b=1"});
  product.run();
  const auto held = rig.handle.statistics().scratch_bytes;
  CHECK(held > 0);
  for (int call = 0; call < 200; ++call) product.enqueue();
  CHECK(rig.handle.statistics().scratch_bytes == held);
  CHECK_EMPTY(product.compare(product.download()));
}

TEST_CASE("the scratch limit can be lowered but not raised") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  Rig rig;
  const auto ceiling = rig.handle.statistics().scratch_limit;
  CHECK(ceiling <=
        std::min<cl_ulong>(rig.device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / 16, 1 << 30));
  rig.handle.set_scratch_limit(UINT64_MAX);
  CHECK(rig.handle.statistics().scratch_limit == ceiling);

  const Spec repacked{33, 9, 101, "tiled:repack_a=1,repack_b=1"};
  check_exact(rig, repacked);
  rig.handle.set_scratch_limit(0);
  CHECK(rig.handle.statistics().scratch_bytes == 0);
  const Error error = error_of([&] { Product(rig, repacked).enqueue(); });
  CHECK(error.status() == Status::plan_refused);
  CHECK_CONTAINS(error.what(), "bytes of scratch; the limit is 0");
  check_exact(rig, {100, 100, 5000});
  CHECK(rig.handle.statistics().scratch_bytes == 0);
}

}  // namespace
}  // namespace clgemm::test
