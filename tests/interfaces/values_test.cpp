// Products that other GEMM libraries have got wrong, in each kernel family and each interface.
#include "interfaces/interface.hpp"
#include "interfaces/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>

namespace clgemm::test {
namespace {

using Values = std::vector<double>;

constexpr auto* repacked = "tiled:repack_a=1,repack_b=1";

/// Each family that the device has and any further plans, and then the other interfaces.
Interfaces ways(std::vector<std::string> plans = {}) {
  plans.insert(plans.begin(), {"packed", "direct", "unpacked", "skinny", "tiled", "plain"});
  plans.insert(plans.end(), tensor_families().begin(), tensor_families().end());
  Interfaces all = all_interfaces;
  all.erase(all.begin());
  for (const std::string& plan : runnable(plans)) all.push_back({Interface::native, plan});
  return all;
}

Interfaces beyond_blas(Interfaces all) {
  std::erase_if(all, [](const Interface& way) { return !way.goes_beyond_blas(); });
  return all;
}

/// Runs the rest of a test once for each, as `way`, on a `rig`.
#define FOR_EACH(interfaces)                              \
  const Interface way = GENERATE(from_range(interfaces)); \
  INFO(way);                                              \
  const Rig rig(common_context(), 0)

/// Each element is 10 * row + column, counted from 1.
void number(Operand& operand) {
  operand.host.generate(
      [](Index, Index row, Index col) { return static_cast<double>(10 * row + col + 11); });
}

TEST_CASE("a window of a larger matrix is scaled and the rest is left alone") {
  FOR_EACH(ways());
  Product whole(rig, {4, 3, 5});
  for (Operand* operand : {&whole.a, &whole.b, &whole.c}) number(*operand);
  CHECK(values_of(way.run(rig, whole)) ==
        Values{2115, 2180, 2245, 3665, 3780, 3895, 5215, 5380, 5545, 6765, 6980, 7195});

  whole.c.buffer = cl::Buffer();
  whole.upload();
  const Matrix a = whole.a.view().block(1, 1, 3, 4);
  const Matrix b = whole.b.view().block(1, 1, 4, 2);
  const Matrix c = whole.c.view().block(1, 1, 3, 2);
  CHECK(std::vector{a.offset, b.offset, c.offset} == std::vector<Index>{6, 4, 4});
  way.gemm(rig, 10, a, b, 20, c);
  CHECK(values_of(whole.download()) ==
        Values{11, 12, 13, 21, 35720, 36680, 31, 50720, 52080, 41, 65720, 67480});
}

TEST_CASE("tails are right with one operand transposed") {
  FOR_EACH(ways());
  Product product(rig, {.m = 1, .n = 7, .k = 1, .b = by_columns, .c = by_columns});
  product.a.set_all(1);
  product.b.host.generate([](Index, Index, Index col) { return static_cast<double>(col + 1); });
  CHECK(values_of(way.run(rig, product)) == Values{1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("a transposed product of ones builds without a warning") {
  FOR_EACH(ways());
  std::string log;
  const auto hear = [](clgemm_log_level, const char* text, void* all) {
    *static_cast<std::string*>(all) += text;
  };
  clgemm_set_log_callback(way.handle(rig), hear, &log);
  Product product(rig, {.m = 10, .n = 10, .k = 10, .b = by_columns, .c = by_columns});
  product.a.set_all(1);
  product.b.set_all(1);
  CHECK(values_of(way.run(rig, product)) == Values(100, 10));
  clgemm_set_log_callback(way.handle(rig), nullptr, nullptr);
  INFO(log);
  CHECK(!contains(log, "warning:"));
}

TEST_CASE("a single row or column is written in full") {
  FOR_EACH(ways());
  for (const Index batch : {1, way.goes_beyond_blas() ? 3 : 1}) {
    way.run(rig, {.m = 50, .n = 1, .k = 2, .batch = batch});
    way.run(rig, {.m = 1, .n = 50, .k = 2, .batch = batch});
  }
}

TEST_CASE("no offset is too odd for vector code") {
  FOR_EACH(ways());
  for (Index offset = 0; offset < 4; ++offset) {
    const Storage thin{Order::col_major, 0, offset}, rows{.offset = offset};
    way.run(rig, {.m = 5, .n = 5, .k = 1, .a = thin, .b = rows, .c = thin, .beta = 1});
    way.run(rig, {.m = 8, .n = 8, .k = 8, .a = rows, .b = rows, .c = rows, .beta = 1});
  }
}

TEST_CASE("a small matrix fits buffers of exactly its size") {
  FOR_EACH(ways());
  way.run(rig, {4, 5, 1});
}

TEST_CASE("a buffer must hold the last element of a matrix, and no more") {
  FOR_EACH(all_interfaces);
  Product product(
      rig,
      {.m = 3, .n = 2, .k = 4, .a = {Order::col_major, 7, 5}, .b = by_columns, .c = by_columns});
  CHECK(product.a.host.bytes.size() == 38 * sizeof(float));
  way.run(rig, product);
  if (way.kind == Interface::host) return;  // A pointer has no size.
  product.a.buffer = cl::Buffer(rig.context, CL_MEM_READ_WRITE, 37 * sizeof(float));
  CHECK(error_of([&] { way.enqueue(rig, product); }).status() == Status::buffer_too_small);
}

TEST_CASE("beta = 0 does not read C") {
  FOR_EACH(ways());
  for (const Index extra : {0, 1}) {
    Product product(rig, {32 + extra, 32 + extra, 16 + extra});
    product.a.set_all(1);
    product.b.set_all(1);
    REQUIRE(std::isnan(product.c.host.at(0, 0, 0).real()));
    CHECK(values_of(way.run(rig, product)) ==
          Values((32 + extra) * (32 + extra), 16.0 + static_cast<double>(extra)));
  }
}

TEST_CASE("an imaginary scalar is not taken for zero") {
  FOR_EACH(ways());
  for (const bool in_alpha : {false, true}) {
    const Scalar i(0, 1);
    Product product(rig, {.m = 5,
                          .n = 5,
                          .k = 5,
                          .type = Type::c32,
                          .alpha = in_alpha ? i : 1,
                          .beta = in_alpha ? 1 : i});
    for (Operand* operand : {&product.a, &product.b, &product.c}) operand->set_all(1);
    CHECK(way.run(rig, product).at(0, 4, 4) == (in_alpha ? Scalar(1, 5) : Scalar(5, 1)));
  }
}

TEST_CASE("alpha = 0 reads neither A nor B") {
  FOR_EACH(ways());
  Product product(rig, {.m = 3, .n = 2, .k = 4, .alpha = 0, .beta = 3});
  product.a.set_all(not_a_number);
  product.b.set_all(infinity);
  product.c.set_all(2);
  CHECK(values_of(way.run(rig, product)) == Values(6, 6));
  way.gemm(rig, 0, row_major<float>(nullptr, 3, 4), row_major<float>(nullptr, 4, 2), 3,
           product.c.view());
  CHECK(values_of(product.download()) == Values(6, 18));
}

TEST_CASE("k = 0 scales C whatever alpha is, but CLBlast's drop-in refuses it as CLBlast does") {
  FOR_EACH(ways());
  Product product(rig, {.m = 3, .n = 2, .k = 0, .beta = 3});
  product.c.set_all(2);
  if (way.kind == Interface::clblast) {
    CHECK(error_of([&] { way.enqueue(rig, product); }).status() == Status::invalid_shape);
    CHECK(values_of(product.download()) == Values(6, 2));
    return;
  }
  CHECK(values_of(way.run(rig, product)) == Values(6, 6));
  REQUIRE(product.a.buffer() == nullptr);
  way.gemm(rig, infinity, product.a.view(), product.b.view(), 0, product.c.view());
  CHECK(values_of(product.download()) == Values(6, 0));
}

TEST_CASE("an empty product writes nothing, and the drop-ins refuse it as their originals do") {
  FOR_EACH(all_interfaces);
  Product product(rig, {.m = 2, .n = 2, .k = 3, .beta = 3});
  product.upload();
  for (const auto& [m, n] : {std::pair(0, 2), std::pair(2, 0)}) {
    const Matrix a = product.a.view().block(0, 0, m, 3), b = product.b.view().block(0, 0, 3, n);
    const Matrix c = product.c.view().block(0, 0, m, n);
    CHECK(error_of([&] { way.gemm(rig, 1, a, b, 3, c); }).status() ==
          (way.is_drop_in() ? Status::invalid_shape : Status::success));
  }
  CHECK(values_of(product.download()) == values_of(product.c.host));
}

TEST_CASE("an Inf spoils only its own row or column") {
  FOR_EACH(ways({repacked}));
  for (const Index at : {0, 34}) {
    Product product(rig, {35, 35, 19});
    product.a.host.set(0, at, 18, infinity);
    product.b.host.set(0, 0, at, -infinity);
    const Values values = values_of(way.run(rig, product));
    CHECK(std::ranges::count_if(values, [](double x) { return !std::isfinite(x); }) == 35 + 34);
  }
}

TEST_CASE("16-bit types are summed in f32") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  FOR_EACH(beyond_blas(ways()));
  for (const Type type : {Type::f16, way.kind == Interface::native ? Type::bf16 : Type::f16}) {
    Product product(rig, {.m = 1, .n = 1, .k = 4096, .type = type});
    product.a.set_all(1);
    product.b.set_all(1);
    CHECK(values_of(way.run(rig, product)) == Values{4096});

    // The sums fall to -102351 and climb back to 1.
    product.a.host.generate([](Index, Index, Index p) {
      return p == 0 ? -49 : p < 2048 ? -50 : 50;
    });
    product.a.buffer = cl::Buffer();
    CHECK(values_of(way.run(rig, product)) == Values{1});
  }
}

TEST_CASE("host memory need be aligned only to its elements") {
  SkewedMemory memory;
  FOR_EACH(ways());
  std::vector types{Type::f32};
  if (way.goes_beyond_blas()) types.push_back(Type::f16);
  if (way.kind == Interface::native && way.plan != "wgmma" && rig.supports(Type::c64))
    types.push_back(Type::c64);
  for (const Type type : types) {
    for (const std::size_t origin : {std::size_t{0}, base_alignment(rig)}) {
      Product product(rig, {.m = 24, .n = 32, .k = 16, .type = type, .beta = 1});
      for (Operand* operand : {&product.a, &product.b, &product.c})
        operand->buffer = memory.hold(rig, operand->host, origin);
      way.run(rig, product);
    }
  }
}

TEST_CASE("all three matrices may lie in one buffer or its sub-buffers") {
  FOR_EACH(ways());
  const std::size_t slot = std::max<std::size_t>(base_alignment(rig), 256);
  for (const bool as_sub_buffers : {false, true}) {
    const cl::Buffer whole(rig.context, CL_MEM_READ_WRITE, 3 * slot);
    Product product(rig, {7, 7, 7});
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
    way.gemm(rig, 1, views[0], views[1], 0, views[2]);
    HostMatrix result = product.c.host;
    rig.queue.enqueueReadBuffer(whole, CL_TRUE, start, result.bytes.size(), result.bytes.data());
    CHECK_EMPTY(product.compare(result));
  }
}

TEST_CASE("disjoint blocks of one matrix may be input and output as in LU") {
  FOR_EACH(ways());
  Product product(rig, {.m = 23, .n = 23, .k = 1, .c = by_columns, .beta = 1});
  product.upload();
  const Matrix all = product.c.view();
  way.gemm(rig, -1, all.block(5, 0, 18, 5), all.block(0, 5, 5, 18), 1, all.block(5, 5, 18, 18));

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

TEST_CASE("a stride of 0 shares an input among a batch, and is refused for the output") {
  FOR_EACH(beyond_blas(ways({repacked})));
  way.run(rig, {.m = 9, .n = 7, .k = 5, .a = {.shared = true}, .batch = 3});
  way.run(rig, {.m = 9, .n = 7, .k = 5, .b = {.shared = true}, .batch = 3});

  Product product(rig, {.m = 9, .n = 7, .k = 5, .c = {.shared = true}, .batch = 2, .beta = 1});
  CHECK(error_of([&] { way.enqueue(rig, product); }).status() ==
        (way.is_drop_in() ? Status::invalid_shape : Status::overlap));
  CHECK(values_of(product.download()) == values_of(product.c.host));
}

TEST_CASE("the matrices of a batch may be interleaved") {
  FOR_EACH(beyond_blas(ways()));
  // Row by row, and then element by element, which BLAS cannot describe.
  std::vector<Layout> layouts{{5, 7, 21, 1, 0, 3, 7}};
  if (way.kind == Interface::native) layouts.push_back({5, 7, 21, 3, 0, 3, 1});
  for (const Layout& layout : layouts) {
    Product product(rig, {.m = 5, .n = 7, .k = 3, .batch = 3});
    product.c.host.layout = layout;
    way.run(rig, product);
  }
}

TEST_CASE("the drop-ins refuse sizes near 2^63 before they can wrap") {
  FOR_EACH(drop_ins);
  Product product(rig,
                  {.m = 3, .n = 3, .k = 3, .batch = way.goes_beyond_blas() ? 5 : 1, .beta = 1});
  product.upload();
  std::vector members{&Matrix::offset, &Matrix::row_stride, &Matrix::rows};
  if (way.goes_beyond_blas())
    members.insert(members.end(), {&Matrix::batch, &Matrix::batch_stride});
  for (const Index huge : {INT64_MAX, Index{1} << 62, INT64_MIN}) {
    for (const auto member : members) {
      Matrix c = product.c.view();
      c.*member = huge;
      const auto call = [&] { way.gemm(rig, 1, product.a.view(), product.b.view(), 1, c); };
      CHECK(error_of(call).status() == Status::buffer_too_small);
    }
  }
  CHECK(values_of(product.download()) == values_of(product.c.host));
}

TEST_CASE("indices may pass 2^31, or in f32 bytes 2^32") {
  SKIP_IF_SIMULATED();
  Interfaces all = ways({repacked});
  std::erase_if(all, [](const Interface& each) { return each.kind == Interface::host; });
  const Rig rig;
  SKIP_UNLESS_FAR(rig);
  const cl::Buffer buffer(rig.context, CL_MEM_READ_WRITE, far_buffer_bytes);
  for (const Interface& way : all) {
    INFO(way);
    const Type type = way.goes_beyond_blas() ? Type::f16 : Type::f32;
    const Index size = size_of(type), stride = leap_bytes / size + 1;
    const auto check = [&](const Matrix& a, const Matrix& b, const Matrix& c, const Values& right) {
      HostMatrix three(type, Layout::dense(1, 3));
      three.generate([](Index, Index, Index col) { return Values{not_a_number, 2, 3}[col]; });
      for (Index i = 0; i < 3; ++i)
        rig.queue.enqueueWriteBuffer(buffer, CL_TRUE, i * stride * size, 3 * size,
                                     three.bytes.data());
      way.gemm(rig, 1, a, b, 0, c);
      for (Index i = 0; i < std::ssize(right); ++i) {
        rig.queue.enqueueReadBuffer(buffer, CL_TRUE, i * stride * size, size, three.bytes.data());
        CHECK(three.at(0, 0, 0).real() == right[i]);
      }
    };
    const Matrix one = row_major(buffer, type, 1, 1), batch = one.batched(3, stride);
    const Matrix column = row_major(buffer, type, 3, 1, stride);
    if (way.goes_beyond_blas()) check(batch.shifted(1), batch.shifted(2), batch, {6, 6, 6});
    check(column.shifted(1), one.shifted(2 * stride + 2), column, {6, 6, 6});
    if (way.plan == "direct") continue;  // It needs one operand to be contiguous.
    check(column.shifted(1).transposed(), column.shifted(2), one, {18});
  }
}

TEST_CASE("the host BLAS's indices may pass 2^31") {
  SKIP_IF_SIMULATED();
  constexpr int ld = (1 << 30) + 1;
  constexpr std::size_t bytes = (std::size_t{2} * ld + 3) * sizeof(float);
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) SKIP_TEST("there are no 8 GiB of addresses");
  auto* all = static_cast<float*>(pages);
  for (Index col = 0; col < 3; ++col) all[col * ld + 1] = 3;
  const float a = 2;
  multiply_on_host(1, 3, 1, &a, 1, all + 1, ld, all, ld);
  for (Index col = 0; col < 3; ++col) CHECK(all[col * ld] == 6);
  munmap(pages, bytes);
}

}  // namespace
}  // namespace clgemm::test
