#include "blas/harness.hpp"

#include <cstring>
#include <numeric>

using namespace clgemm;
using namespace clgemm::test;

namespace {

using Values = std::vector<Scalar>;
constexpr Scalar i{0, 1};

/// A tight vector on the device.
class Column {
 public:
  Column(const Rig& rig, HostMatrix initial)
      : rig_(rig),
        host_(std::move(initial)),
        buffer_(rig.context, CL_MEM_COPY_HOST_PTR, host_.bytes.size(), host_.bytes.data()) {}
  Column(const Rig& rig, Type type, const Values& values) : Column(rig, stored(type, values)) {}

  operator Matrix() const { return part(0, host_.layout.rows); }
  Matrix part(Index offset, Index n, Index step = 1) const {
    Matrix view = vector_view(buffer_, host_.type, n, step);
    view.offset += offset;
    return view;
  }
  /// Vectors of n, one after another.
  Matrix batch_of(Index n) const {
    Matrix view = part(0, n);
    view.batch = host_.layout.rows / n;
    return view;
  }

  const HostMatrix& read() {
    rig_.queue.enqueueReadBuffer(buffer_, CL_TRUE, 0, host_.bytes.size(), host_.bytes.data());
    return host_;
  }
  Values values() {
    read();
    Values all(host_.layout.rows);
    for (Index row = 0; row < std::ssize(all); ++row) all[row] = host_.at(0, row, 0);
    return all;
  }
  double value() { return values().front().real(); }

 private:
  static HostMatrix stored(Type type, const Values& values) {
    HostMatrix host(type, Layout::dense(std::ssize(values), 1));
    host.generate([&](Index, Index row, Index) { return values[row]; });
    return host;
  }

  const Rig& rig_;
  HostMatrix host_;
  cl::Buffer buffer_;
};

Values unknown(std::size_t count) {
  Values values(count, not_a_number);
  return values;
}

using Reducer = void (*)(const Handle&, const Matrix&, const Matrix&, const BlasOptions&);

double reduced(const Rig& rig, Reducer reducer, const Matrix& x, Type type,
               const BlasOptions& options) {
  Column result(rig, type, unknown(1));
  reducer(rig.handle, x, result, options);
  return result.value();
}

bool is_near(Scalar found, Scalar expected, Type type) {
  return std::abs(found - expected) <= std::abs(expected) * (is_double(type) ? 1e-15 : 4e-7);
}

bool same_bits(const HostMatrix& a, const HostMatrix& b) {
  return std::ranges::equal(a.bytes, b.bytes);
}

void check_refusal(Status status, const std::string& message, const std::function<void()>& call) {
  const Error error = error_of(call);
  CHECK(error.status() == status);
  CHECK(error.what() == message);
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

TEST_CASE("a search finds the first NaN, or else the first extreme") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string style = EACH_STYLE();
  const auto find = [&](Reducer search, const Values& values) {
    return reduced(rig, search, Column(rig, Type::f32, values), Type::i32, {.plan = style});
  };
  Values values(600'000, 1);
  CHECK(find(iamax, values) == 0);
  values[599'999] = values[70'003] = values[70'010] = -5;
  CHECK(find(iamax, values) == 70'003);
  CHECK(find(imin, values) == 70'003);
  values[9] = infinity;
  values[500'002] = values[400'007] = values[400'008] = not_a_number;
  CHECK(find(iamax, values) == 400'007);
  CHECK(find(imin, values) == 400'007);

  CHECK(find(imin, {infinity, infinity, infinity}) == 0);
  CHECK(find(imin, {3, 2, 4}) == 1);
  CHECK(find(imin, {1, 0.0, -0.0}) == 1);
}

TEST_CASE("a search counts from the index base, as far as an i32 can") {
  const Rig rig;
  const Column x(rig, Type::f32, {1, 3, 2});
  const Matrix empty = vector_view(cl_mem{}, Type::f32, 0);
  CHECK(reduced(rig, iamax, x, Type::i32, {.index_base = 1}) == 2);
  CHECK(reduced(rig, iamax, empty, Type::i32, {.index_base = 1}) == 0);
  CHECK(reduced(rig, iamax, empty, Type::i32, {}) == -1);
  CHECK(reduced(rig, nrm2, empty, Type::f32, {}) == 0);
  check_refusal(
      Status::invalid_shape, "x: an i32 cannot count its 2147483648 elements from 1",
      [&] { reduced(rig, iamax, x.part(0, Index{1} << 31, 0), Type::i32, {.index_base = 1}); });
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
