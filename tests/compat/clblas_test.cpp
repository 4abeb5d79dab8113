// clBLAS has no suite that we can run: its routines against a model of BLAS, its queues and events.
#include "compat/rig.hpp"
#include "support/catch.hpp"

#include <complex>
#include <cstring>
#include <functional>

namespace {

using Number = std::complex<float>;

// ---- A model of BLAS: whole matrices of small integers, and where each element is stored ----

struct Model {
  int rows, cols;
  std::function<Number(int, int)> at;
};

Model operator*(const Model& a, const Model& b) {
  return {a.rows, b.cols, [=](int i, int j) {
            Number sum = 0;
            for (int p = 0; p < a.cols; ++p) sum += a.at(i, p) * b.at(p, j);
            return sum;
          }};
}
Model operator*(Number s, const Model& a) {
  return {a.rows, a.cols, [=](int i, int j) { return s * a.at(i, j); }};
}
Model operator+(const Model& a, const Model& b) {
  return {a.rows, a.cols, [=](int i, int j) { return a.at(i, j) + b.at(i, j); }};
}
Model transposed(const Model& a) {
  return {a.cols, a.rows, [=](int i, int j) { return a.at(j, i); }};
}
Model adjoint(const Model& a) {
  return {a.cols, a.rows, [=](int i, int j) { return std::conj(a.at(j, i)); }};
}
Model band(const Model& a, int below, int above) {
  return {a.rows, a.cols,
          [=](int i, int j) { return i - j > below || j - i > above ? 0 : a.at(i, j); }};
}
Model with_unit_diagonal(const Model& a) {
  return {a.rows, a.cols, [=](int i, int j) { return i == j ? 1 : a.at(i, j); }};
}

/// Negative for an element that is not stored. Matrices are column-major, and triangles lower.
using Position = std::function<int(int, int)>;
constexpr int n = 5, k = 2, ld = 7, offset = 3;
const Position dense = [](int i, int j) { return i + j * ld; };
const Position lower = [](int i, int j) { return i < j ? -1 : i + j * ld; };
const Position packed = [](int i, int j) { return i < j ? -1 : i + j * (2 * n - j - 1) / 2; };
const Position banded = [](int i, int j) { return i < j || i - j > k ? -1 : i - j + j * ld; };
const Position two_bands = [](int i, int j) {
  return j - i > 1 || i - j > k ? -1 : 1 + i - j + j * ld;
};
const Position by_twos = [](int i, int) { return 2 * i; };
const Position backwards = [](int i, int) { return n - 1 - i; };

/// Operands for the routines of one type, which is f32 or c32.
struct Blas : Rig {
  explicit Blas(bool is_complex) : complex(is_complex) {}

  Model random(int rows, int cols, int seed) const {
    return {rows, cols, [=, parts = complex](int i, int j) {
              const int mixed = 7 * i * i + 3 * j + 5 * i * j + 11 * seed;
              return Number(float(mixed % 5 - 2), float(parts ? mixed % 7 - 3 : 0));
            }};
  }

  Floats stored(const Model& model, const Position& position) const {
    const size_t parts = complex ? 2 : 1;
    Floats all(parts * (offset + n * ld), 77);
    for (int i = 0; i < model.rows; ++i) {
      for (int j = 0; j < model.cols; ++j) {
        const Number value = model.at(i, j);
        if (const int at = position(i, j); at >= 0)
          std::memcpy(&all[parts * (offset + at)], &value, parts * sizeof(float));
      }
    }
    return all;
  }

  cl_mem in(const Model& model, const Position& position) {
    return held.emplace_back(upload(stored(model, position)))();
  }

  cl_mem out(const Model& model, const Position& position) {
    output_position = position;
    return (output = upload(stored(model, position)))();
  }

  /// Whether the latest output holds `wanted`, and its gaps are as they were.
  bool gave(const Model& wanted) const { return read(output) == stored(wanted, output_position); }

  bool complex;
  Model a = random(n, n, 1), b = random(n, n, 2), c = random(n, n, 3);
  Model x = random(n, 1, 4), y = random(n, 1, 5), wide = random(k, n, 6), wide2 = random(k, n, 7);
  Model hermitian = a + adjoint(a), symmetric = a + transposed(a);
  Model triangle = with_unit_diagonal(band(a, n, 0));
  Model scalar = random(1, 1, 8);
  std::vector<cl::Buffer> held;
  cl::Buffer output;
  Position output_position;
};

#define GIVES(call, wanted)           \
  do {                                \
    REQUIRE((call) == clblasSuccess); \
    CHECK(t.gave(wanted));            \
  } while (false)
#define IN_X t.in(t.x, by_twos), offset, 2
#define IN_Y t.in(t.y, backwards), offset, -1
#define OUT_Y(model) t.out(model, backwards), offset, -1
#define IN(model, position) t.in(model, position), offset, ld
#define OUT(model, position) t.out(model, position), offset, ld
#define RESULT t.out(t.scalar, dense), offset
#define LOWER clblasColumnMajor, clblasLower
#define UNIT_ADJOINT clblasConjTrans, clblasUnit

const Number alpha(2, -1), beta(-1, 3);
const FloatComplex c_alpha = floatComplex(2, -1), c_beta = floatComplex(-1, 3);

}  // namespace

TEST_CASE("clBLAS's level 1 computes BLAS's results") {
  Blas t(true);
  GIVES(clblasCswap(n, IN_X, OUT_Y(t.y), QUEUES), t.x);
  GIVES(clblasCcopy(n, IN_X, OUT_Y(t.y), QUEUES), t.x);
  GIVES(clblasCaxpy(n, c_alpha, IN_X, OUT_Y(t.y), QUEUES), alpha * t.x + t.y);
  GIVES(clblasCscal(n, c_alpha, t.out(t.x, by_twos), offset, 2, QUEUES), alpha * t.x);
  GIVES(clblasCsscal(n, 3, t.out(t.x, by_twos), offset, 2, QUEUES), 3 * t.x);
  GIVES(clblasCsrot(n, IN_X, OUT_Y(t.y), 2, 3, QUEUES), 2 * t.y + -3 * t.x);
  GIVES(clblasCdotu(n, RESULT, IN_X, IN_Y, nullptr, QUEUES), transposed(t.x) * t.y);
  GIVES(clblasCdotc(n, RESULT, IN_X, IN_Y, nullptr, QUEUES), adjoint(t.x) * t.y);
}

TEST_CASE("clBLAS's real routines of levels 1 and 2 compute BLAS's results") {
  Blas t(false);
  const Model s = t.symmetric, narrow = band(s, k, k), outer = t.x * transposed(t.y);
  const Model once = 2 * t.x * transposed(t.x) + s, twice = 2 * (outer + transposed(outer)) + s;
  const cl::Buffer param = t.upload({0, -1, 2, 3, 4, 5});
  GIVES(clblasSdot(n, RESULT, IN_X, IN_Y, nullptr, QUEUES), transposed(t.x) * t.y);
  GIVES(clblasSrotm(n, IN_X, OUT_Y(t.y), param(), 1, QUEUES), 3 * t.x + 5 * t.y);
  GIVES(clblasSsymv(LOWER, n, 2, IN(s, lower), IN_X, 3, OUT_Y(t.y), QUEUES), 2 * s * t.x + 3 * t.y);
  GIVES(clblasSsbmv(LOWER, n, k, 2, IN(s, banded), IN_X, 3, OUT_Y(t.y), QUEUES),
        2 * narrow * t.x + 3 * t.y);
  GIVES(clblasSspmv(LOWER, n, 2, t.in(s, packed), offset, IN_X, 3, OUT_Y(t.y), QUEUES),
        2 * s * t.x + 3 * t.y);
  GIVES(clblasSger(clblasRowMajor, n, n, 2, IN_X, IN_Y, OUT(t.a, dense), QUEUES),
        2 * transposed(outer) + t.a);
  GIVES(clblasSsyr(LOWER, n, 2, IN_X, OUT(s, lower), QUEUES), once);
  GIVES(clblasSspr(LOWER, n, 2, IN_X, t.out(s, packed), offset, QUEUES), once);
  GIVES(clblasSsyr2(clblasRowMajor, clblasUpper, n, 2, IN_X, IN_Y, OUT(s, lower), QUEUES), twice);
  GIVES(clblasSspr2(LOWER, n, 2, IN_X, IN_Y, t.out(s, packed), offset, QUEUES), twice);
}

TEST_CASE("clBLAS's complex routines of level 2 compute BLAS's results") {
  Blas t(true);
  const Model h = t.hermitian, outer = alpha * t.x * adjoint(t.y), rest = beta * t.y;
  const Model once = 2 * t.x * adjoint(t.x) + h, twice = outer + adjoint(outer) + h;
  GIVES(clblasCgemv(clblasColumnMajor, clblasConjTrans, k, n, c_alpha, IN(t.wide, dense), IN_X,
                    c_beta, OUT_Y(t.y), QUEUES),
        alpha * adjoint(t.wide) * t.x + rest);
  GIVES(clblasCgbmv(clblasColumnMajor, clblasTrans, n, n, k, 1, c_alpha, IN(t.a, two_bands), IN_X,
                    c_beta, OUT_Y(t.y), QUEUES),
        alpha * transposed(band(t.a, k, 1)) * t.x + rest);
  GIVES(clblasChemv(LOWER, n, c_alpha, IN(h, lower), IN_X, c_beta, OUT_Y(t.y), QUEUES),
        alpha * h * t.x + rest);
  GIVES(clblasChbmv(LOWER, n, k, c_alpha, IN(h, banded), IN_X, c_beta, OUT_Y(t.y), QUEUES),
        alpha * band(h, k, k) * t.x + rest);
  GIVES(clblasChpmv(LOWER, n, c_alpha, t.in(h, packed), offset, IN_X, c_beta, OUT_Y(t.y), QUEUES),
        alpha * h * t.x + rest);
  GIVES(clblasCgeru(clblasColumnMajor, n, n, c_alpha, IN_X, IN_Y, OUT(t.a, dense), QUEUES),
        alpha * t.x * transposed(t.y) + t.a);
  GIVES(clblasCgerc(clblasColumnMajor, n, n, c_alpha, IN_X, IN_Y, OUT(t.a, dense), QUEUES),
        outer + t.a);
  GIVES(clblasCher(LOWER, n, 2, IN_X, OUT(h, lower), QUEUES), once);
  GIVES(clblasChpr(LOWER, n, 2, IN_X, t.out(h, packed), offset, QUEUES), once);
  GIVES(clblasCher2(LOWER, n, c_alpha, IN_X, IN_Y, OUT(h, lower), QUEUES), twice);
  GIVES(clblasChpr2(LOWER, n, c_alpha, IN_X, IN_Y, t.out(h, packed), offset, QUEUES), twice);
}

TEST_CASE("clBLAS's triangular routines multiply and solve, and Unit comes before NonUnit") {
  Blas t(true);
  const Model whole = adjoint(t.triangle) * t.y, narrow = adjoint(band(t.triangle, k, 0)) * t.y;
  GIVES(clblasCtrmv(LOWER, clblasNoTrans, clblasDiag(1), n, IN(t.a, lower), OUT_Y(t.y), nullptr,
                    QUEUES),
        band(t.a, n, 0) * t.y);
  GIVES(clblasCtbmv(LOWER, UNIT_ADJOINT, n, k, IN(t.a, banded), OUT_Y(t.y), nullptr, QUEUES),
        narrow);
  GIVES(clblasCtpmv(LOWER, UNIT_ADJOINT, n, t.in(t.a, packed), offset, OUT_Y(t.y), nullptr, QUEUES),
        whole);
  GIVES(clblasCtrsv(LOWER, clblasConjTrans, clblasDiag(0), n, IN(t.a, lower), OUT_Y(whole), QUEUES),
        t.y);
  GIVES(clblasCtbsv(LOWER, UNIT_ADJOINT, n, k, IN(t.a, banded), OUT_Y(narrow), QUEUES), t.y);
  GIVES(clblasCtpsv(LOWER, UNIT_ADJOINT, n, t.in(t.a, packed), offset, OUT_Y(whole), QUEUES), t.y);
  GIVES(clblasCtrmm(clblasColumnMajor, clblasRight, clblasLower, UNIT_ADJOINT, k, n, c_alpha,
                    IN(t.a, lower), OUT(t.wide, dense), QUEUES),
        alpha * t.wide * adjoint(t.triangle));
  GIVES(clblasCtrsm(clblasColumnMajor, clblasLeft, clblasLower, UNIT_ADJOINT, n, n, c_alpha,
                    IN(t.a, lower), OUT(adjoint(t.triangle) * t.b, dense), QUEUES),
        alpha * t.b);
}

TEST_CASE("clBLAS's level 3 computes BLAS's results") {
  Blas t(true);
  const Model h = t.hermitian, s = t.symmetric, w = t.wide, v = t.wide2;
  const Model p = alpha * transposed(w) * v, q = alpha * adjoint(w) * v;
  GIVES(clblasCgemm(clblasColumnMajor, clblasConjTrans, clblasNoTrans, n, n, k, c_alpha,
                    IN(w, dense), IN(v, dense), c_beta, OUT(t.c, dense), QUEUES),
        q + beta * t.c);
  GIVES(clblasCsymm(clblasColumnMajor, clblasRight, clblasLower, k, n, c_alpha, IN(s, lower),
                    IN(w, dense), c_beta, OUT(v, dense), QUEUES),
        alpha * w * s + beta * v);
  GIVES(clblasChemm(clblasColumnMajor, clblasLeft, clblasLower, n, n, c_alpha, IN(h, lower),
                    IN(t.b, dense), c_beta, OUT(t.c, dense), QUEUES),
        alpha * h * t.b + beta * t.c);
  GIVES(clblasCsyrk(LOWER, clblasTrans, n, k, c_alpha, IN(w, dense), c_beta, OUT(s, lower), QUEUES),
        alpha * transposed(w) * w + beta * s);
  GIVES(clblasCherk(LOWER, clblasConjTrans, n, k, 2, IN(w, dense), 3, OUT(h, lower), QUEUES),
        2 * adjoint(w) * w + 3 * h);
  GIVES(clblasCsyr2k(LOWER, clblasTrans, n, k, c_alpha, IN(w, dense), IN(v, dense), c_beta,
                     OUT(s, lower), QUEUES),
        p + transposed(p) + beta * s);
  GIVES(clblasCher2k(LOWER, clblasConjTrans, n, k, c_alpha, IN(w, dense), IN(v, dense), 3,
                     OUT(h, lower), QUEUES),
        q + adjoint(q) + 3 * h);
  CHECK(clblasCherk(LOWER, clblasTrans, n, k, 2, IN(w, dense), 3, OUT(h, lower), QUEUES) ==
        clblasInvalidValue);
}

TEST_CASE("clBLAS checks its queues and events, and only its GEMM takes no setup or a k of 0") {
  Rig t;
  const cl::Buffer x = t.upload({1});
  cl_command_queue none = nullptr;
  cl_event no_event = nullptr;
  const auto scal = [&](auto... queues) { return clblasSscal(1, 2, x(), 0, 1, queues...); };
  CHECK(scal(0, &t.queue(), 0, nullptr, nullptr) == clblasInvalidValue);
  CHECK(scal(1, &none, 0, nullptr, nullptr) == clblasInvalidCommandQueue);
  CHECK(scal(1, &t.queue(), 1, nullptr, nullptr) == clblasInvalidEventWaitList);
  CHECK(scal(1, &t.queue(), 1, &no_event, nullptr) == clblasInvalidEventWaitList);
  clblasTeardown();
  CHECK(scal(QUEUES) == clblasNotInitialized);
  CHECK(clblasSetup() == clblasSuccess);
  CHECK(scal(QUEUES) == clblasSuccess);
  CHECK(clblasSscal(1, 2, x(), 0, -1, QUEUES) == clblasSuccess);
  CHECK(t.read(x) == Floats{2});

  clblasTeardown();
  CHECK(clblasSgemm(clblasRowMajor, clblasNoTrans, clblasNoTrans, 1, 1, 0, 1, nullptr, 0, 0,
                    nullptr, 0, 0, 3, x(), 0, 1, QUEUES) == clblasSuccess);
  CHECK(t.read(x) == Floats{6});

  cl_uint major = 0, minor = 0, patch = 0;
  CHECK(clblasGetVersion(&major, &minor, &patch) == clblasSuccess);
  CHECK(std::vector{major, minor, patch} == std::vector<cl_uint>{2, 12, 0});
}

TEST_CASE("a clBLAS call waits for its list without blocking, and gives each queue an event") {
  Rig t;
  const auto properties =
      t.device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  const cl::CommandQueue first(t.context, t.device, properties);
  cl_command_queue queues[] = {first(), t.queue()};
  const cl::Buffer x = t.upload({0, 0});
  const size_t y_offset = GENERATE(1, 0);  // At 0, x is y, and is copied first.
  cl::UserEvent gate(t.context);
  cl_event events[2] = {};
  REQUIRE(clblasSaxpy(1, 2, x(), 0, 1, x(), y_offset, 1, 2, queues, 1, &gate(), events) == 0);
  const cl::Event done(events[0]), also_done(events[1]);
  const float values[] = {3, 3};
  t.queue.enqueueWriteBuffer(x, CL_TRUE, 0, sizeof values, values);
  gate.setStatus(CL_COMPLETE);
  also_done.wait();
  CHECK(t.read(x)[y_offset] == 9);
}
