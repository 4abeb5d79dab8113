// Where operands may lie: host memory, sub-buffers, one shared buffer, and past 2^31.
#include "support/rig.hpp"

#include <cstring>

namespace clgemm::test {
namespace {

cl::Buffer sub_buffer(cl::Buffer parent, std::size_t origin, std::size_t size) {
  const cl_buffer_region region{origin, size};
  return parent.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

std::size_t base_alignment(const Rig& rig) {
  return rig.device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
}

TEST_CASE("host memory need be aligned only to its elements") {
  const std::string family = EACH_FAMILY();
  const Type type = GENERATE(Type::f32, Type::f16, Type::c64);
  std::array<std::vector<std::byte>, 3> memory;  // outlives the buffers
  const Rig rig;
  SKIP_UNLESS_SUPPORTED(rig, type);
  for (const std::size_t origin : {std::size_t{0}, base_alignment(rig)}) {
    Product product(rig, {.m = 24, .n = 32, .k = 16, .plan = family, .type = type, .beta = 1});
    for (int i = 0; Operand * operand : {&product.a, &product.b, &product.c}) {
      const auto& bytes = operand->host.bytes;
      const std::size_t skew = size_of(type) / parts_of(type);
      memory[i].resize(skew + origin + bytes.size());
      std::byte* start = memory[i++].data() + skew;
      std::ranges::copy(bytes, start + origin);
      const cl::Buffer whole(rig.context, CL_MEM_USE_HOST_PTR, origin + bytes.size(), start);
      operand->buffer = origin == 0 ? whole : sub_buffer(whole, origin, bytes.size());
    }
    product.run();
  }
}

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

TEST_CASE("all three matrices may lie in one buffer or its sub-buffers") {
  const std::string family = EACH_FAMILY();
  const Rig rig;
  const std::size_t slot = std::max<std::size_t>(base_alignment(rig), 256);
  for (const bool as_sub_buffers : {false, true}) {
    const cl::Buffer whole(rig.context, CL_MEM_READ_WRITE, 3 * slot);
    Product product(rig, {7, 7, 7, family});
    std::vector<Matrix> views;
    std::vector<cl::Buffer> parts;
    std::size_t start = 0;
    for (const Operand* operand : {&product.a, &product.b, &product.c}) {
      const std::size_t offset = 1 + 50 * views.size();
      start = as_sub_buffers ? slot * views.size() : offset * sizeof(float);
      rig.queue.enqueueWriteBuffer(whole, CL_TRUE, start, operand->host.bytes.size(),
                                   operand->host.bytes.data());
      parts.push_back(as_sub_buffers ? sub_buffer(whole, start, slot) : whole);
      views.push_back(row_major<float>(parts.back(), 7, 7)
                          .shifted(as_sub_buffers ? 0 : static_cast<Index>(offset)));
    }
    gemm(rig.handle, 1, views[0], views[1], 0, views[2], {.plan = family});
    HostMatrix result = product.c.host;
    rig.queue.enqueueReadBuffer(whole, CL_TRUE, start, result.bytes.size(), result.bytes.data());
    CHECK_EMPTY(product.compare(result));
  }
}

TEST_CASE("disjoint blocks of one matrix may be input and output as in LU") {
  const Rig rig;
  Product product(rig,
                  {.m = 23, .n = 23, .k = 1, .plan = EACH_FAMILY(), .c = by_columns, .beta = 1});
  product.upload();
  const Matrix all = product.c.view();
  gemm(rig.handle, -1, all.block(5, 0, 18, 5), all.block(0, 5, 5, 18), 1, all.block(5, 5, 18, 18),
       {.plan = product.spec.plan});

  const HostMatrix& before = product.c.host;
  HostMatrix expected = before;
  expected.generate([&](Index, Index row, Index col) {
    Scalar value = before.at(0, row, col);
    for (Index p = 0; p < 5 && row >= 5 && col >= 5; ++p)
      value -= before.at(0, row, p) * before.at(0, p, col);
    return value;
  });
  CHECK(values_of(product.download()) == values_of(expected));
}

TEST_CASE("the matrices of a batch may be interleaved") {
  const Rig rig;
  Product product(rig, {.m = 5, .n = 7, .k = 3, .plan = EACH_FAMILY(), .batch = 3});
  // Element by element, and then row by row.
  product.c.host.layout = GENERATE(Layout{5, 7, 21, 3, 0, 3, 1}, Layout{5, 7, 21, 1, 0, 3, 7});
  product.run();
}

TEST_CASE("a write-only C is never read") {
  const Rig rig;
  Product product(rig, {9, 20, 700, EACH_FAMILY()});
  product.c.buffer = cl::Buffer(rig.context, CL_MEM_WRITE_ONLY, product.c.host.bytes.size());
  product.run();
  CHECK(!contains(last_plan(), "carry_m=0"));
}

TEST_CASE("indices may pass 2^31") {
  constexpr Index stride = (Index{1} << 30) + 1;
  constexpr Index bytes = (2 * stride + 3) * 2;
  const Rig rig;
  if (rig.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() < bytes)
    SKIP_TEST("the device has no buffers of 4 GiB");
  const cl::Buffer buffer(rig.context, CL_MEM_READ_WRITE, bytes);
  const auto put = [&](Index at, double value) {
    Half element{};
    store_element(Type::f16, &element, 0, value);
    rig.queue.enqueueWriteBuffer(buffer, CL_TRUE, at * 2, 2, &element);
  };
  const auto get = [&](Index at) {
    Half element{};
    rig.queue.enqueueReadBuffer(buffer, CL_TRUE, at * 2, 2, &element);
    return load_element(Type::f16, &element, 0).real();
  };
  const auto check = [&](const Matrix& a, const Matrix& b, const Matrix& c, const char* plan,
                         const std::vector<double>& right) {
    for (Index i = 0; i < 3; ++i) {
      put(i * stride, not_a_number);
      put(i * stride + 1, 2);
      put(i * stride + 2, 3);
    }
    gemm(rig.handle, 1, a, b, 0, c, {.plan = plan});
    INFO(plan);
    for (Index i = 0; i < std::ssize(right); ++i) CHECK(get(i * stride) == right[i]);
  };
  const Matrix one = row_major<Half>(buffer, 1, 1);
  const Matrix batch = one.batched(3, stride);
  const Matrix column = row_major<Half>(buffer, 3, 1, stride);
  for (const char* plan : {"packed", "tiled", "tiled:repack_a=1,repack_b=1", "plain"}) {
    check(batch.shifted(1), batch.shifted(2), batch, plan, {6, 6, 6});
    check(column.shifted(1), one.shifted(2 * stride + 2), column, plan, {6, 6, 6});
    check(column.shifted(1).transposed(), column.shifted(2), one, plan, {18});
  }
}

TEST_CASE("scratch stays flat with many calls in flight") {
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
