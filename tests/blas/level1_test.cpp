#include "blas/column.hpp"

#include <cstring>
#include <numeric>

using namespace clgemm;
using namespace clgemm::test;

namespace {

bool is_near(Scalar found, Scalar expected, Type type) {
  return std::abs(found - expected) <= std::abs(expected) * (is_double(type) ? 1e-15 : 4e-7);
}

bool same_bits(const HostMatrix& a, const HostMatrix& b) {
  return std::ranges::equal(a.bytes, b.bytes);
}

}  // namespace

TEST_CASE("level 1 is exact across tiles, parts and tails, aligned or not") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  const auto [routine, type] = GENERATE(table<std::string, Type>({{"axpy", Type::f32},
                                                                  {"had", Type::c32},
                                                                  {"rotm", Type::bf16},
                                                                  {"dotc", Type::c64},
                                                                  {"iamin", Type::c32}}));
  SKIP_UNLESS_SUPPORTED(rig, type);
  for (const Index n : {1, 4096, 16385, 300007}) {
    exercise::Spec spec{.routine = routine, .type = type, .n = n, .alpha = 2, .beta = -1};
    check(rig, spec, {.plan = style});
    spec.batch = 2, spec.offset = 1, spec.increment_x = 2, spec.increment_y = -1;
    check(rig, spec, {.plan = style});
  }
}

TEST_CASE("copy and swap keep every bit") {
  if (is_simulated()) SKIP_TEST("Oclgrind makes a signalling NaN quiet");
  const Rig rig;
  const std::string style = EACH_STYLE();
  // Every 16-bit pattern, and as pairs signalling NaNs and subnormals of f32.
  const Type type = GENERATE(Type::f16, Type::f32);
  std::vector<std::uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  const HostMatrix zeros(type, Layout::dense(std::ssize(patterns) * 2 / size_of(type), 1));
  HostMatrix all = zeros;
  std::memcpy(all.bytes.data(), patterns.data(), all.bytes.size());

  Column x(rig, all), y(rig, zeros), z(rig, zeros);
  copy(rig.handle, x, y, {.plan = style});
  swap(rig.handle, y, z, {.plan = style});
  CHECK(same_bits(z.read(), all));
  CHECK(same_bits(y.read(), zeros));
}

TEST_CASE("a scalar of 0 reads nothing, but in scal") {
  const Rig rig;
  const Matrix absent = vector_view(cl_mem{}, Type::c32, 2);
  Column x(rig, Type::c32, {1, 2}), z(rig, Type::c32, unknown(2));
  axpy(rig.handle, 0, absent, x);
  had(rig.handle, 0, absent, absent, i, x);
  had(rig.handle, 1, x, x, 0, z);
  CHECK(z.values() == Values{-1, -4});

  Column kept(rig, Type::f32, {not_a_number, infinity, -1});
  scal(rig.handle, 0, kept);
  const Values scaled = kept.values();
  CHECK((std::isnan(scaled[0].real()) && std::isnan(scaled[1].real())));
  CHECK((scaled[2] == 0.0 && std::signbit(scaled[2].real())));
}

TEST_CASE("rotm heeds only the parameters that its flag names") {
  const Rig rig;
  const std::string style = EACH_STYLE();
  constexpr double no = not_a_number;
  Column param(rig, Type::f32,
               {-1, 2, 3, 4, 5, 0, no, 3, 4, no, 1, 2, no, no, 5, -2, no, no, no, no});
  Column x(rig, Type::f32, {1, 1, 1, 1}), y(rig, Type::f32, {10, 10, 10, infinity});
  rotm(rig.handle, x.batch_of(1), y.batch_of(1), param.batch_of(5), {.plan = style});
  CHECK(x.values() == Values{42, 41, 12, 1});
  CHECK(y.values() == Values{53, 13, 49, infinity});
}

TEST_CASE("a reduction has the same bits without a workspace, and at any alignment") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  Rig rig;
  const std::string style = EACH_STYLE();
  const Reducer reducer = GENERATE(as<Reducer>{}, &sum, &nrm2);
  // On a CPU, more than a bundle of parts.
  constexpr Index n = 4'500'001;
  HostMatrix values(Type::f32, Layout::dense(n, 1));
  values.generate([](Index, Index row, Index) { return std::sin(static_cast<double>(row)); });
  const Column x(rig, values), shifted(rig, HostMatrix(Type::f32, Layout::dense(n + 1, 1)));
  copy(rig.handle, x, shifted.part(1, n));

  const double spread = reduced(rig, reducer, x, Type::f32, {.plan = style});
  CHECK(reduced(rig, reducer, shifted.part(1, n), Type::f32, {.plan = style}) == spread);
  rig.handle.set_scratch_limit(0);
  CHECK(reduced(rig, reducer, x, Type::f32, {.plan = style}) == spread);
}

TEST_CASE("a sum of 10^8 f32 values stays accurate") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  const Column tenth(rig, Type::f32, Values{0.1});
  const double total = reduced(rig, sum, tenth.part(0, 100'000'000, 0), Type::f32, {.plan = style});
  CHECK(std::abs(total / 1e7 - 1) < 5e-6);
}

TEST_CASE("16-bit vectors are summed in f32") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const Column ones(rig, Type::f16, Values(70'001, 1));
  CHECK(reduced(rig, asum, ones.part(0, 4096), Type::f16, {}) == 4096);
  CHECK(reduced(rig, asum, ones, Type::f32, {}) == 70'001);
}

TEST_CASE("nrm2 neither overflows nor underflows, and passes on Inf and NaN") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  const Type type = GENERATE(Type::f32, Type::f64);
  SKIP_UNLESS_SUPPORTED(rig, type);
  const auto norm = [&](const Values& values) {
    return reduced(rig, nrm2, Column(rig, type, values), type, {.plan = style});
  };
  // On the way, the two values lie astride each bound between small, middling and large.
  const int highest = is_double(type) ? 1019 : 123;
  for (int exponent = -highest; exponent <= highest; ++exponent) {
    const double unit = std::ldexp(1, exponent);
    REQUIRE(norm({5 * unit, 0, -12 * unit}) == 13 * unit);
  }
  const double huge = std::ldexp(1, highest - 10), tiny = 1 / huge;
  CHECK(norm({tiny, 1, huge}) == huge);
  CHECK(norm({tiny, 1}) == 1);
  CHECK(norm(Values(1 << 20, huge)) == 1024 * huge);
  CHECK(norm({0, 0}) == 0);
  CHECK(norm({infinity, 1, -infinity}) == infinity);
  for (const double other : {tiny, 1.0, huge, infinity})
    CHECK(std::isnan(norm({other, not_a_number})));
}

TEST_CASE("rotg follows BLAS at every scale") {
  struct Case {
    Scalar a, b, r, c, s, z;
  };
  const std::vector<Case> real{{4, 3, 5, 0.8, 0.6, 0.6},     {3, -4, -5, -0.6, 0.8, -1 / 0.6},
                               {-4, 3, -5, 0.8, -0.6, -0.6}, {0, -2, -2, 0, 1, 1},
                               {-2, 0, -2, 1, 0, 0},         {0, 0, 0, 1, 0, 0}};
  const std::vector<Case> complex{
      {3.0 * i, 4, 5.0 * i, 0.6, 0.8 * i, 0},
      {3.0 + 4.0 * i, 12.0 * i, 7.8 + 10.4 * i, 5.0 / 13, (9.6 - 7.2 * i) / 13.0, 0},
      {0, 3.0 + 4.0 * i, 5, 0, 0.6 - 0.8 * i, 0},
      {i, 0, i, 1, 0, 0}};
  const Rig rig;
  const Type type = GENERATE(Type::f32, Type::f64, Type::c32, Type::c64);
  SKIP_UNLESS_SUPPORTED(rig, type);
  const double far = std::ldexp(1, is_double(type) ? 1019 : 123);
  for (const double scale : {1.0, far, 1 / far}) {
    for (const Case& known : is_complex(type) ? complex : real) {
      CAPTURE(name_of(type), scale, known.a, known.b);
      Column a(rig, type, {known.a * scale}), b(rig, type, {known.b * scale});
      Column c(rig, is_double(type) ? Type::f64 : Type::f32, unknown(1)), s(rig, type, unknown(1));
      rotg(rig.handle, a, b, c, s);
      CHECK(is_near(a.values()[0], known.r * scale, type));
      CHECK(is_near(b.values()[0], is_complex(type) ? known.b * scale : known.z, type));
      CHECK(is_near(c.value(), known.c, type));
      CHECK(is_near(s.values()[0], known.s, type));
    }
  }
}

TEST_CASE("rotmg sets each flag, rescales, and leaves alone what the flag implies") {
  struct Case {
    Values given, after, param;  // d1, d2, x1 and y1; the first three; 9 where nothing is written
  };
  const double g = 4096;
  const std::vector<Case> cases{
      {{1, 1, 2, 1}, {0.8, 0.8, 2.5}, {0, 9, -0.5, 0.5, 9}},
      {{1, 2, 1, 1}, {2 / 1.5, 1 / 1.5, 1.5}, {1, 0.5, 9, 9, 1}},
      {{1, 2, 3, 0}, {1, 2, 3}, {-2, 9, 9, 9, 9}},
      {{-1, 2, 3, 4}, {0, 0, 0}, {-1, 0, 0, 0, 0}},
      {{1, -2, 1, 1}, {0, 0, 0}, {-1, 0, 0, 0, 0}},
      {{0x1p50, 0x1p50, 2, 1}, {3.2, 3.2, 2.5 * g * g}, {-1, g * g, -g * g / 2, g * g / 2, g * g}},
      {{0x1p-30, 1, 0x1p15, 2}, {0.8, 0.8 / 64, 2.5}, {-1, 0x1p-16, -1 / g, 1, 4}}};
  const Rig rig;
  const std::string style = EACH_STYLE();
  const auto make = [&](const Column& x, const Column& param) {
    rotmg(rig.handle, x.part(0, 1), x.part(1, 1), x.part(2, 1), x.part(3, 1), param,
          {.plan = style});
  };
  for (const Case& known : cases) {
    CAPTURE(known.given);
    Column x(rig, Type::f32, known.given), param(rig, Type::f32, Values(5, 9));
    make(x, param);
    for (int k = 0; k < 3; ++k) CHECK(is_near(x.values()[k], known.after[k], Type::f32));
    CHECK(param.values() == known.param);
  }

  // No rescaling brings this into range.
  Column x(rig, Type::f32, {infinity, 1, 1, 1});
  make(x, Column(rig, Type::f32, unknown(5)));
  CHECK(x.value() == infinity);
}

TEST_CASE("level 1 names the operand that does not fit") {
  const Rig rig;
  const Column x(rig, Type::c32, {1, 2, 3, 4, 5}), real(rig, Type::f32, {1, 2});
  const Handle& blas = rig.handle;
  check_refusal(Status::invalid_shape, "y: it is 2 x 1, but must be 3 x 1 to match x",
                [&] { axpy(blas, 1, x.part(0, 3), x.part(3, 2)); });
  check_refusal(Status::invalid_argument, "result: its type is c32, but must be f32 for x's c32",
                [&] { nrm2(blas, x.part(0, 3), x.part(4, 1)); });
  check_refusal(Status::invalid_argument, "result: its type is f32, but must be i32 for x's c32",
                [&] { imax(blas, x, real.part(0, 1)); });
  check_refusal(Status::invalid_shape, "result: it is 2 x 1, but must be 1 x 1 to hold one number",
                [&] { asum(blas, x, real); });
  check_refusal(Status::invalid_argument, "x: its type is c32, but modified rotations are real",
                [&] { rotm(blas, x, x, x); });
}
