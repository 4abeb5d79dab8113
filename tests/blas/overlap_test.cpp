// Calls whose operands lie in one buffer.
#include "blas/column.hpp"

#include <numeric>

namespace clgemm::test {
namespace {

TEST_CASE("an output may be the very view that an input is, but no other that meets it") {
  const Rig rig;
  Column x(rig, Type::c32, {1.0 + i, 2, 3});
  axpy(rig.handle, 2, x, x);
  swap(rig.handle, x, x);
  copy(rig.handle, Matrix(x).conjugated(), x);
  CHECK(x.values() == Values{3.0 - 3.0 * i, 6, 9});
  had(rig.handle, 1, x, x, 0, x);
  CHECK(x.values() == Values{-18.0 * i, 36, 81});

  const std::string message = "y: it shares memory with x";
  check_refusal(Status::overlap, message, [&] { axpy(rig.handle, 1, x.part(0, 2), x.part(1, 2)); });
  check_refusal(Status::overlap, message, [&] { copy(rig.handle, x.part(0, 3, -1), x); });
  check_refusal(Status::overlap, message, [&] { rot(rig.handle, x, x, 0, 1); });
}

TEST_CASE("a copy between long vectors of one buffer is refused if they meet, and else right") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  Values counting(1'200'016);
  std::iota(counting.begin(), counting.end(), 0.0);
  Column memory(rig, Type::f32, counting);
  const Matrix x = memory.part(0, 100'000, 4).batched(2, 600'008);
  check_refusal(Status::overlap, "y: it shares memory with x",
                [&] { copy(rig.handle, x, memory.part(0, 100'000, 6).batched(2, 600'009)); });
  copy(rig.handle, x, memory.part(1, 100'000, 6).batched(2, 600'010));
  for (Index entry = 0; entry < 2; ++entry) {
    for (Index row = 0; row < 100'000; ++row)
      counting[1 + entry * 600'010 + 6 * row] = counting[entry * 600'008 + 4 * row];
  }
  CHECK((memory.values() == counting));
}

TEST_CASE("a list is refused for any entry that is out of bounds or overlaps") {
  const Rig rig;
  Column all(rig, Type::f32, {1, 2, 3, 4, 5, 6, 7, 8});
  const Matrix pair = all.part(0, 2);
  const auto second = [&](double alpha, Index x_offset, Index y_offset) {
    return [=, &rig] {
      axpy_list(rig.handle, {{{1, 0}, 0, 2}, {{alpha, 0}, x_offset, y_offset}}, pair, pair);
    };
  };
  check_refusal(Status::overlap, "y: in entry 1 of the list it shares memory with y of entry 0",
                second(1, 0, 3));
  check_refusal(Status::overlap, "y: in entry 0 of the list it shares memory with x of entry 1",
                second(1, 3, 6));
  CHECK(error_of(second(1, 0, 7)).status() == Status::buffer_too_small);
  CHECK(error_of(second(1, -1, 6)).status() == Status::buffer_too_small);
  CHECK(error_of(second(1, INT64_MAX, 6)).status() == Status::invalid_shape);
  second(0, INT64_MAX, 6)();
  CHECK(all.values() == Values{1, 2, 4, 6, 5, 6, 7, 8});
}

TEST_CASE("a long list may interleave its entries, and one overlap among them is found") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  constexpr Index count = 20'000;
  Column matrix(rig, Type::f32, Values(5 * count, 1));
  const Column x(rig, Type::f32, {1, 2, 3});
  const Matrix column = matrix.part(0, 3, count);
  std::vector<AxpyEntry> entries(count);
  for (Index k = 0; k < count; ++k) entries[k] = {{static_cast<double>(k), 0}, 0, k};
  axpy_list(rig.handle, entries, x, column, {.plan = style});
  CHECK(matrix.values()[3 * count - 1] == Scalar(3 * count - 2));

  entries.push_back({{1, 0}, 0, 2 * count - 1});
  CHECK(error_of([&] { axpy_list(rig.handle, entries, x, column); }).status() == Status::overlap);
}

TEST_CASE("a list whose entries interleave is refused if its last two meet, however long it is") {
  const Rig rig;
  const Index count = GENERATE(500, 5000);
  const Column inputs(rig, Type::f32, Values(4)), outputs(rig, Type::f32, Values(5 * count));
  // Each C is four elements, far apart, and the next starts one element on.
  Matrix a = inputs.part(0, 2), c = outputs.part(0, 2, 2 * count + 1);
  a.cols = c.cols = 2;
  a.col_stride = 2, c.col_stride = count;
  std::vector<GemmEntry> list(count, {{1, 0}, {}, 0, 0, 0});
  for (Index entry = 0; entry < count; ++entry) list[entry].c_offset = std::min(entry, count - 2);
  const Error error = error_of([&] { gemm_list(rig.handle, list, a, a, c); });
  CHECK(error.status() == Status::overlap);
  CHECK_CONTAINS(error.what(), count == 500 ? "shares memory with C of entry" : "too tangled");
}

}  // namespace
}  // namespace clgemm::test
