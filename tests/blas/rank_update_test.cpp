#include "blas/harness.hpp"

namespace clgemm::test {
namespace {

using exercise::Exercise;

constexpr std::array updates{"ger", "gerc", "syr",  "spr",  "her",
                             "hpr", "syr2", "spr2", "her2", "hpr2"};

TEST_CASE("rank updates are exact in every storage") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  Dice dice(1);
  for (const char* routine : updates) {
    for (int round = 0; round < 12 * sweep_factor(); ++round)
      check(rig, random_spec(routine, round % 2 ? Type::f32 : Type::c32, dice, 150),
            {.plan = style});
  }
}

TEST_CASE("rank updates take every type, with rows on and off their alignment") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  for (const Type type : {Type::f64, Type::c64, Type::f16, Type::bf16}) {
    if (!rig.supports(type)) continue;
    const Index offset = type == Type::f64 || type == Type::bf16 ? 1 : 0;
    for (const exercise::Data data : {exercise::Data::whole, exercise::Data::random}) {
      check(
          rig,
          {.routine = "her2", .type = type, .n = 296, .offset = offset, .alpha = -2, .data = data},
          {.plan = style});
    }
  }
}

TEST_CASE("a rank update covers rows that are longer than a patch") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  check(rig, {.routine = "ger", .m = 9, .n = 70001, .batch = 2}, {.plan = style});
  check(rig, {.routine = "ger", .m = 70001, .n = 2}, {.plan = style});
}

TEST_CASE("an Inf in a rank update stays in its row") {
  const Rig rig;
  Exercise call({.routine = "ger", .m = 7, .n = 37, .padding = 3});
  call.operand("x").set(0, 6, 0, infinity);
  check(rig, call, {.plan = EACH_STYLE()});
}

TEST_CASE("a Hermitian update makes the diagonal real, unless alpha is 0") {
  const Rig rig;
  const std::string style = EACH_STYLE();
  const Index n = 68;
  for (const double alpha : {0.0, 2.0}) {
    Exercise call({.routine = "her", .type = Type::c32, .n = n, .alpha = alpha});
    for (Index i = 0; i < n; ++i) call.operand("A").set(0, i, i, {1, 5});
    const HostMatrix a = check(rig, call, {.plan = style}).front();
    for (Index i = 0; i < n; ++i) CHECK(a.at(0, i, i).imag() == (alpha == 0 ? 5 : 0));
  }
}

TEST_CASE("a rank update writes through a conjugated view") {
  const Rig rig;
  const Scalar alpha{2, -1};
  Exercise call({.routine = "her2", .type = Type::c32, .n = 21, .alpha = alpha});
  call.upload(rig.context);
  const auto conjugated = [&](const char* name) { return call.operand(name).view().conjugated(); };
  her2(rig.handle, std::conj(alpha), conjugated("x"), conjugated("y"), conjugated("A"));
  CHECK_EMPTY(call.judge(call.download(rig.queue)).fault);
}

TEST_CASE("a rank update takes its vectors from the rest of A's matrix, as LU does") {
  const Rig rig;
  std::vector<float> values{1, 2, 3, 4, 5, 6, 7, 8, 10};
  const cl::Buffer buffer(rig.context, values.begin(), values.end(), false);
  const Matrix whole = row_major<float>(buffer, 3, 3);
  ger(rig.handle, -1, whole.block(1, 0, 2, 1), whole.block(0, 1, 1, 2), whole.block(1, 1, 2, 2));
  cl::copy(rig.queue, buffer, values.begin(), values.end());
  CHECK(values == std::vector<float>{1, 2, 3, 4, -3, -6, 7, -6, -11});
}

TEST_CASE("a rank update names the operand that is wrong") {
  const Rig rig;
  const cl::Buffer buffer(rig.context, CL_MEM_READ_WRITE, 100 * sizeof(float));
  const Matrix a = row_major<float>(buffer, 4, 4);
  const Matrix x = vector_view<float>(buffer, 4).shifted(50),
               too_long = vector_view<float>(buffer, 5);
  const auto message = [](const std::function<void()>& call) {
    return std::string(error_of(call).what());
  };
  CHECK_CONTAINS(message([&] { ger(rig.handle, 1, x, too_long, a); }),
                 "y: it is 5 x 1, but must be 4 x 1");
  CHECK_CONTAINS(message([&] { ger(rig.handle, 1, x, x, a.lower()); }), "A: the routine takes no");
  CHECK_CONTAINS(message([&] { syr(rig.handle, 1, x, a); }), "A: the view must say which triangle");
  CHECK_CONTAINS(message([&] { syr(rig.handle, {1, 1}, x, a.upper()); }), "alpha: ");
  CHECK_CONTAINS(message([&] { syr2(rig.handle, 1, x, a.block(1, 0, 1, 4), a.upper()); }),
                 "A: it shares memory with y");
}

}  // namespace
}  // namespace clgemm::test
