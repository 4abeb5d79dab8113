// What validation tells the planner.
#include "gemm/call.hpp"

#include "platform/process.hpp"
#include "support/catch.hpp"

namespace clgemm::engine {
namespace {

struct Validator {
  static cl::CommandQueue make_queue() {
    const cl::Device device = runtime::find_device(platform::environment("CLGEMM_DEVICE"));
    return {cl::Context(device), device};
  }

  /// Of A times a dense B of 16 columns.
  Problem problem_of(Type type, const Layout& a, F32Math math = F32Math::strict,
                     cl_mem buffer = nullptr) const {
    const Operands operands{
        .alpha = 1,
        .a = {"A", buffer, type, a},
        .b = {"B", nullptr, type, Layout::dense(a.cols, 16)},
        .c = {"C", nullptr, sum_type(type), Layout::dense(a.rows, 16, Order::row_major, a.batch)},
        .math = math};
    const std::optional<Call> call = validate(operands, runtime, Buffers::optional);
    REQUIRE(call.has_value());
    return call.value_or(Call{}).problem;
  }

  bool pitched(Type type, const Layout& a) const { return problem_of(type, a).a.form.pitched; }

  runtime::Runtime runtime{make_queue()()};
};

TEST_CASE_METHOD(Validator, "host memory is aligned only if a driver's copy of it would be too") {
  alignas(64) static std::array<float, 1024> host;
  const auto form = [&](Index skew, Index offset) {
    const cl::Buffer buffer(runtime.context, CL_MEM_USE_HOST_PTR, std::size_t{2048},
                            static_cast<void*>(&host.at(skew)));
    return problem_of(Type::f32, {16, 16, 16, 1, offset}, F32Math::strict, buffer()).a.form;
  };
  CHECK((form(0, 4).aligned && form(0, 4).pitched));
  CHECK((!form(2, 4).aligned && !form(2, 4).pitched));
  CHECK((!form(2, 2).aligned && !form(2, 2).pitched));
}

TEST_CASE_METHOD(Validator, "lines of any length are pitched if each starts on 16 bytes") {
  for (const Type type : {Type::i8, Type::f16, Type::f32, Type::c32}) {
    INFO(name_of(type));
    const Index unit = 16 / size_of(type);
    const Layout good{3, 5, 8 * unit, 1, unit, 2, 25 * unit};
    CHECK(pitched(type, good));
    CHECK(pitched(type, good.transposed()));
    for (const auto member : {&Layout::row_stride, &Layout::offset, &Layout::batch_stride}) {
      Layout bad = good;
      bad.*member += unit / 2;
      CHECK(!pitched(type, bad));
      CHECK(!pitched(type, bad.transposed()));
    }
  }
}

TEST_CASE_METHOD(Validator, "lines are as aligned as their start and their strides") {
  const auto alignment = [&](const Layout& a) { return problem_of(Type::f16, a).a.line_alignment; };
  CHECK(alignment({3, 5, 1024, 1}) == 128);
  CHECK(alignment({3, 5, 1040, 1}) == 32);
  CHECK(alignment({3, 5, 1024, 1, 32}) == 64);
  CHECK(alignment({3, 5, 1024, 1, 0, 2, 4104}) == 16);
  CHECK(alignment({1, 5, 1027, 1}) == 128);
}

TEST_CASE_METHOD(Validator, "a pitch is positive and below 2^40 bytes where it is used") {
  constexpr Index limit = Index{1} << 38;
  CHECK(pitched(Type::f32, {3, 5, limit - 4, 1}));
  CHECK(!pitched(Type::f32, {3, 5, limit, 1}));
  CHECK(!pitched(Type::f32, {3, 5, -8, 1, 16}));
  CHECK(!pitched(Type::f32, {3, 5, 0, 1}));
  CHECK(!pitched(Type::f32, {3, 5, 32, 4}));
  CHECK(!pitched(Type::f32, {3, 5, 8, 1, 0, 2, limit}));
  CHECK(!pitched(Type::f32, {3, 5, 8, 1, 24, 2, -24}));
  CHECK(pitched(Type::f32, {3, 5, 8, 1, 0, 2, 0}));
  CHECK(pitched(Type::f32, {1, 5, 5, 1, 0, 1, 5}));
  CHECK(pitched(Type::f32, {1, 1, 3, 7}));
}

TEST_CASE_METHOD(Validator, "only f32 and c32 problems carry a math mode") {
  const auto math_of = [&](Type type) {
    return problem_of(type, Layout::dense(3, 5), F32Math::tf32).math;
  };
  for (const Type type : {Type::f32, Type::c32}) CHECK(math_of(type) == F32Math::tf32);
  for (const Type type : {Type::f16, Type::bf16, Type::i8}) CHECK(math_of(type) == F32Math::strict);
}

}  // namespace
}  // namespace clgemm::engine
