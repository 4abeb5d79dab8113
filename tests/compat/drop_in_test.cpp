// What CLBlast's own suite leaves out: clBLAS, statuses, odd calls, and the registry.
#include "compat/registry.hpp"
#include "support/catch.hpp"

#include <CL/opencl.hpp>

#include <clBLAS.h>
#include <clblast.h>
#include <clblast_c.h>
#include <clblast_half.h>

#include <cmath>
#include <complex>
#include <cstring>
#include <functional>
#include <future>
#include <optional>
#include <thread>

namespace {

using Floats = std::vector<float>;
using Number = std::complex<float>;
using Code = clblast::StatusCode;

cl::Device test_device() {
  cl_device_id device = nullptr;
  clgemm_select_device(nullptr, &device);
  return cl::Device(device, true);
}

struct Rig {
  Rig() { clblasSetup(); }

  template <class T = float>
  cl::Buffer upload(std::vector<T> values, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    return {context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
  }

  template <class T = float>
  std::vector<T> read(const cl::Buffer& buffer) const {
    std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
    return values;
  }

  /// Doubles a number on `on`, through CLBlast.
  bool doubles(cl::CommandQueue on) const {
    const cl::Buffer x = upload({21});
    return CLBlastSscal(1, 2, x(), 0, 1, &on(), nullptr) == CLBlastSuccess &&
           on.finish() == CL_SUCCESS && read(x) == Floats{42};
  }

  cl::Device device = test_device();
  cl::Context context{device};
  cl::CommandQueue queue{context, device};
};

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

#define QUEUES 1, &t.queue(), 0, nullptr, nullptr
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

TEST_CASE("both drop-ins make rotations") {
  Rig t;
  const auto is_near = [&](const cl::Buffer& buffer, const Floats& wanted) {
    return std::ranges::equal(t.read(buffer), wanted,
                              [](float a, float b) { return std::abs(a - b) < 1e-5F; });
  };
  const cl::Buffer real = t.upload({4, 3, 0, 0}), complex = t.upload({0, 4, 0, 3, 9, 9, 9, 9});
  CHECK(CLBlastSrotg(real(), 0, real(), 1, real(), 2, real(), 3, &t.queue(), nullptr) == 0);
  CHECK(is_near(real, {5, 0.6F, 0.8F, 0.6F}));
  CHECK(clblasCrotg(complex(), 0, complex(), 1, complex(), 5, complex(), 3, QUEUES) == 0);
  CHECK(is_near(complex, {0, 5, 0, 3, 9, 0.8F, 0.6F, 0}));
  const cl::Buffer all = t.upload({1, 1, 2, 1, 9, 9, 9, 9, 9});
  CHECK(clblasSrotmg(all(), 0, all(), 1, all(), 2, all(), 3, all(), 4, QUEUES) == 0);
  CHECK(is_near(all, {0.8F, 0.8F, 2.5F, 1, 0, 9, -0.5F, 0.5F, 9}));
}

TEST_CASE("reductions put their results where each library does, and count as it does") {
  Rig t;
  cl_command_queue* const queue = &t.queue();
  const cl::Buffer x = t.upload({1, -2, -2, 4}), results = t.upload(Floats(9, 77));
  CHECK(CLBlastScnrm2(2, results(), 0, x(), 0, 1, queue, nullptr) == 0);
  CHECK(CLBlastScasum(2, results(), 1, x(), 0, 1, queue, nullptr) == 0);
  CHECK(CLBlastScsum(2, results(), 2, x(), 0, 1, queue, nullptr) == 0);
  CHECK(clblasScnrm2(2, results(), 6, x(), 0, 1, nullptr, QUEUES) == 0);
  CHECK(clblasScasum(2, results(), 7, x(), 0, 1, nullptr, QUEUES) == 0);
  CHECK(clblasScasum(2, results(), 8, x(), 0, -1, nullptr, QUEUES) == 0);
  CHECK(t.read(results) == Floats{5, 77, 9, 77, -1, 2, 5, 9, 0});

  const cl::Buffer y = t.upload({99, 2, -7, 5, 1}), found = t.upload(std::vector<cl_uint>(6, 77));
  CHECK(CLBlastiSamax(4, found(), 0, y(), 1, 1, queue, nullptr) == 0);
  CHECK(CLBlastiSamin(4, found(), 1, y(), 1, 1, queue, nullptr) == 0);
  CHECK(CLBlastiSmax(4, found(), 2, y(), 1, 1, queue, nullptr) == 0);
  CHECK(CLBlastiSmin(4, found(), 3, y(), 1, 1, queue, nullptr) == 0);
  CHECK(clblasiSamax(4, found(), 4, y(), 1, 1, nullptr, QUEUES) == 0);
  CHECK(clblasiSamax(4, found(), 5, y(), 1, -1, nullptr, QUEUES) == 0);
  CHECK(t.read<cl_uint>(found) == std::vector<cl_uint>{1, 3, 2, 1, 2, 0});
}

TEST_CASE("half precision works on every device, and sums in f32") {
  Rig t;
  const cl::Buffer ones = t.upload(std::vector<cl_half>(4096, FloatToHalf(1)));
  const cl::Buffer c = t.upload<cl_half>({0x7E00});
  CHECK(CLBlastHgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 1, 1, 4096,
                     FloatToHalf(-0.5F), ones(), 0, 4096, ones(), 0, 1, 0, c(), 0, 1, &t.queue(),
                     nullptr) == 0);
  CHECK(HalfToFloat(t.read<cl_half>(c)[0]) == -2048);

  int changed = 0;
  for (int bits = 0; bits <= 0xFFFF; ++bits) changed += FloatToHalf(HalfToFloat(bits)) != bits;
  CHECK(changed == 0);
  CHECK(HalfToFloat(1) == 0x1p-24F);
  CHECK(HalfToFloat(FloatToHalf(2051)) == 2050);
  CHECK(std::isinf(HalfToFloat(FloatToHalf(65536))));
}

TEST_CASE("a refusal has the status of the operand at fault, and leaves no event") {
  Rig t;
  const cl::Buffer six = t.upload(Floats(6, 1)), foreign = Rig().upload(Floats(6, 1));
  const cl::Buffer out = t.upload(Floats(6, 1));
  cl_event event = nullptr;
  struct Gemm {
    size_t m = 2, a_offset = 0, lda = 3, b_offset = 0, ldb = 2, c_offset = 0, ldc = 2;
    std::optional<cl_mem> a = {}, b = {}, c = {};
  };
  const auto both = [&](const Gemm& g, CLBlastStatusCode blast, clblasStatus blas) {
    cl_mem a = g.a.value_or(six()), b = g.b.value_or(six()), c = g.c.value_or(out());
    CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, g.m, 2, 3, 1,
                       a, g.a_offset, g.lda, b, g.b_offset, g.ldb, 0, c, g.c_offset, g.ldc,
                       &t.queue(), &event) == blast);
    CHECK(clblasSgemm(clblasRowMajor, clblasNoTrans, clblasNoTrans, g.m, 2, 3, 1, a, g.a_offset,
                      g.lda, b, g.b_offset, g.ldb, 0, c, g.c_offset, g.ldc, 1, &t.queue(), 0,
                      nullptr, &event) == blas);
  };
  both({.m = 0, .ldb = 1}, CLBlastInvalidDimension, clblasInvalidDim);
  both({.lda = 0}, CLBlastInvalidLeadDimA, clblasInvalidLeadDimA);
  both({.ldb = 1}, CLBlastInvalidLeadDimB, clblasInvalidLeadDimB);
  both({.ldc = 1}, CLBlastInvalidLeadDimC, clblasInvalidLeadDimC);
  both({.a_offset = 1, .ldb = 1}, CLBlastInsufficientMemoryA, clblasInsufficientMemMatA);
  both({.m = SIZE_MAX, .lda = SIZE_MAX}, CLBlastInsufficientMemoryA, clblasInsufficientMemMatA);
  both({.b_offset = SIZE_MAX}, CLBlastInsufficientMemoryB, clblasInsufficientMemMatB);
  both({.c_offset = 3}, CLBlastInsufficientMemoryC, clblasInsufficientMemMatC);
  both({.a = nullptr}, CLBlastInvalidMatrixA, clblasInvalidMatA);
  both({.b = foreign()}, CLBlastInvalidMatrixB, clblasInvalidMatB);
  both({.c = nullptr}, CLBlastInvalidMatrixC, clblasInvalidMatC);

  const auto dot = [&](cl_mem result, size_t at, size_t x_inc, size_t y_inc) {
    return clblast::Dot<float>(3, result, at, six(), 0, x_inc, six(), 0, y_inc, &t.queue(), &event);
  };
  CHECK(dot(out(), 0, 0, 1) == Code::kInvalidIncrementX);
  CHECK(dot(out(), 0, 1, 0) == Code::kInvalidIncrementY);
  CHECK(dot(out(), 0, 3, 1) == Code::kInsufficientMemoryX);
  CHECK(dot(out(), 0, 1, -1) == Code::kInsufficientMemoryY);
  CHECK(dot(out(), 6, 1, 1) == Code::kInsufficientMemoryScalar);
  CHECK(dot(nullptr, 0, 1, 1) == Code::kInvalidVectorScalar);
  CHECK(clblasSdot(3, out(), 6, six(), 0, 1, six(), 0, 1, nullptr, QUEUES) ==
        clblasInsufficientMemVecY);
  CHECK(clblast::AxpyBatched<float>(1, nullptr, six(), nullptr, 1, out(), nullptr, 1, 0,
                                    &t.queue()) == Code::kInvalidBatchCount);
  CHECK(clblast::Scal(1, 2.0F, out(), 0, 1, nullptr) == Code::kInvalidCommandQueue);
  CHECK(clblast::Ger(clblast::Layout{}, 1, 1, 1.0F, six(), 0, 1, six(), 0, 1, out(), 0, 1,
                     &t.queue()) == Code::kInvalidValue);
  CHECK(clblast::Rot(2, out(), 0, 1, out(), 1, 1, 0.0F, 1.0F, &t.queue()) == Code::kInvalidVectorY);
  CHECK(event == nullptr);
  CHECK(t.read(out) == Floats(6, 1));
}

TEST_CASE("operands may overlap, and access flags are overlooked") {
  Rig t;
  cl_command_queue* const queue = &t.queue();
  const auto square = [&](const cl::Buffer& a, const cl::Buffer& c) {
    CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 2, 2, 2, 1,
                       a(), 5, 2, a(), 5, 2, 1, c(), 5, 2, queue, nullptr) == 0);
    CHECK(t.read(c) == Floats{0, 0, 0, 0, 0, 8, 12, 18, 26, 9});
  };
  const Floats values{0, 0, 0, 0, 0, 1, 2, 3, 4, 9};
  const cl::Buffer shared = t.upload(values);
  square(shared, shared);
  square(t.upload(values, CL_MEM_WRITE_ONLY), t.upload(values, CL_MEM_WRITE_ONLY));
  square(t.upload(values), t.upload(values, CL_MEM_READ_ONLY));

  const cl::Buffer m = t.upload({1, 2, 3, 4});
  CHECK(CLBlastSswap(2, m(), 0, 1, m(), 0, 1, queue, nullptr) == 0);
  CHECK(CLBlastSswap(2, m(), 0, 1, m(), 0, 2, queue, nullptr) == 0);
  CHECK(t.read(m) == Floats{1, 3, 2, 4});
  CHECK(CLBlastSaxpy(4, 2, m(), 0, 1, m(), 0, 1, queue, nullptr) == 0);
  CHECK(t.read(m) == Floats{3, 9, 6, 12});
  CHECK(CLBlastScopy(4, m(), 3, -1, m(), 0, 1, queue, nullptr) == 0);
  CHECK(t.read(m) == Floats{12, 6, 9, 3});
}

TEST_CASE("a copy of an output is written back without its gaps") {
  Rig t;
  const cl::Buffer x = t.upload({1, 2, 3}), y = t.upload(Floats(6, 10), CL_MEM_WRITE_ONLY);
  REQUIRE(CLBlastSaxpy(3, 1, x(), 0, 1, y(), 1, 2, &t.queue(), nullptr) == 0);
  CHECK(t.read(y) == Floats{10, 11, 10, 12, 10, 13});

  // However the two calls overlap in time, neither may undo the other.
  constexpr size_t n = 100001;
  const cl::Buffer ones = t.upload(Floats(n, 1)), sums = t.upload(Floats(2 * n), CL_MEM_WRITE_ONLY);
  const auto any_order =
      t.device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  cl::CommandQueue second(t.context, t.device, any_order);
  cl::UserEvent gate(t.context);
  for (const size_t offset : {0, 1}) {
    CHECK(clblasSaxpy(n, 1, ones(), 0, 1, sums(), offset, 2, 1, &second(), 1, &gate(), nullptr) ==
          0);
  }
  gate.setStatus(CL_COMPLETE);
  second.finish();
  CHECK((t.read(sums) == Floats(2 * n, 1)));
}

TEST_CASE("an input that is not read may be null, also beside an output that needs a copy") {
  Rig t;
  const cl::Buffer c = t.upload({2}, CL_MEM_WRITE_ONLY);
  const auto gemm = [&](float alpha) {
    return CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 1, 1, 1,
                        alpha, nullptr, 0, 1, nullptr, 0, 1, 3, c(), 0, SIZE_MAX, &t.queue(),
                        nullptr);
  };
  CHECK(gemm(1) == CLBlastInvalidMatrixA);
  CHECK(gemm(0) == CLBlastSuccess);
  CHECK(t.read(c) == Floats{6});
}

TEST_CASE("CONVGEMM takes offsets, a batch, and both kinds of kernel") {
  Rig t;
  const cl::Buffer images = t.upload({NAN, 1, 2, 3, 4, 5, 6}),
                   kernels = t.upload({NAN, NAN, 1, 10, 0, 2});
  const auto convolved = [&](CLBlastKernelMode mode) {
    const cl::Buffer result = t.upload(Floats(9, 7));
    CHECK(CLBlastSconvgemm(mode, 1, 1, 3, 1, 2, 0, 0, 1, 1, 1, 1, 2, 2, images(), 1, kernels(), 2,
                           result(), 1, &t.queue(), nullptr) == 0);
    return t.read(result);
  };
  CHECK(convolved(CLBlastKernelModeCrossCorrelation) == Floats{7, 21, 32, 4, 6, 54, 65, 10, 12});
  CHECK(convolved(CLBlastKernelModeConvolution) == Floats{7, 12, 23, 2, 4, 45, 56, 8, 10});
}

TEST_CASE("CLBlast's list of products takes inputs whose rows run into each other") {
  Rig t;
  const cl::Buffer signal = t.upload({1, 2, 3, 4, 5}), c = t.upload(Floats(4, NAN));
  const float alphas[] = {1, 2}, betas[] = {0, 0};
  const size_t a_offsets[] = {1, 0}, b_offsets[] = {0, 1}, c_offsets[] = {2, 0};
  CHECK(CLBlastSgemmBatched(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 2, 1, 3,
                            alphas, signal(), a_offsets, 1, signal(), b_offsets, 0, betas, c(),
                            c_offsets, 1, 2, &t.queue(), nullptr) == 0);
  CHECK(t.read(c) == Floats{24, 36, 9, 12});
}

TEST_CASE("a window that is larger than its image has one place, and col2im accumulates") {
  Rig t;
  const cl::Buffer image = t.upload({1, 2, 3, 4}), columns = t.upload(Floats(6, NAN));
  const auto mode = CLBlastKernelModeCrossCorrelation;
  CHECK(CLBlastSim2col(mode, 2, 1, 2, 1, 3, 0, 0, 1, 1, 1, 1, image(), 0, columns(), 0, &t.queue(),
                       nullptr) == 0);
  CHECK(t.read(columns) == Floats{1, 2, 0, 3, 4, 0});
  CHECK(CLBlastScol2im(mode, 2, 1, 2, 1, 3, 0, 0, 1, 1, 1, 1, columns(), 0, image(), 0, &t.queue(),
                       nullptr) == 0);
  CHECK(t.read(image) == Floats{2, 4, 6, 8});
  CHECK(CLBlastSim2col(mode, 2, 1, 2, 1, 1, 0, 0, 0, 1, 1, 1, image(), 0, columns(), 0, &t.queue(),
                       nullptr) == CLBlastInvalidDimension);
}

TEST_CASE("CLBlast's tuning calls keep their parameters, and its temporary buffer can be made") {
  Rig t;
  const auto single = clblast::Precision::kSingle;
  std::unordered_map<std::string, size_t> tuned, kept;
  CHECK(clblast::FillCache(t.device()) == Code::kSuccess);
  CHECK(clblast::TuneXdot<float>(&t.queue(), 64, 1, tuned) == Code::kSuccess);
  tuned.at("WGS1") = 32;
  CHECK(clblast::OverrideParameters(t.device(), "Xdot", single, tuned) == Code::kSuccess);
  const char* names[] = {"WGS1"};
  const size_t values[] = {8};
  CHECK(CLBlastOverrideParameters(t.device(), "Xdot", CLBlastPrecisionSingle, 1, names, values) ==
        CLBlastMissingOverrideParameter);
  CHECK(clblast::RetrieveParameters(t.device(), "Xdot", single, kept) == Code::kSuccess);
  CHECK(kept == tuned);
  CHECK(clblast::RetrieveParameters(t.device(), "Xdots", single, kept) == Code::kDatabaseError);

  size_t bytes = 0;
  CHECK(CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 9,
                                   9, 9, 0, 9, 0, 9, 0, 9, &t.queue(), &bytes) == 0);
  CHECK(bytes > 0);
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

TEST_CASE("only the latest contexts and queues are kept, and clearing lets all go") {
  using clgemm::compat::most_contexts, clgemm::compat::most_queues;
  std::vector<std::weak_ptr<clgemm_handle_s>> handles;
  const auto use = [&](const Rig& rig, const cl::CommandQueue& queue) {
    CHECK(rig.doubles(queue));
    handles.push_back(clgemm::compat::handle_for(queue()));
  };
  const auto kept = [&] {
    return size_t(std::ranges::count_if(handles, [](auto& handle) { return !handle.expired(); }));
  };
  for (size_t i = 0; i < most_contexts + 4; ++i) {
    const Rig rig;
    use(rig, rig.queue);
  }
  CHECK(most_contexts == 8);
  CHECK(kept() == most_contexts);
  CHECK(handles.front().expired());
  clblasTeardown();
  CHECK(kept() == 0);

  const Rig t;
  std::vector<cl::CommandQueue> queues(most_queues + 4);
  for (cl::CommandQueue& queue : queues) use(t, queue = {t.context, t.device});
  CHECK(kept() == most_queues);
  CHECK(CLBlastClearCache() == CLBlastSuccess);
  CHECK(kept() == 0);
}

TEST_CASE("the handles of a device share one scratch limit, of which a released queue takes none") {
  const auto limit_of = [](const cl::CommandQueue& queue) {
    clgemm_statistics statistics{.size = sizeof statistics};
    clgemm_get_statistics(clgemm::compat::handle_for(queue()).get(), &statistics);
    return statistics.scratch_limit;
  };
  clblast::ClearCache();
  const Rig first, second;
  const uint64_t whole = limit_of(first.queue);
  CHECK(whole > 0);
  {
    Rig t;
    CHECK(limit_of(t.queue) == whole / 2);
    const cl::Buffer a = t.upload({2}), x = t.upload({3});
    CHECK(clblasStrmv(clblasRowMajor, clblasLower, clblasNoTrans, clblasNonUnit, 1, a(), 0, 1, x(),
                      0, 1, nullptr, QUEUES) == 0);
    CHECK(t.read(x) == Floats{6});
  }
  // A driver's own threads may hold the queue for a moment longer.
  for (int tries = 0; tries < 50 && limit_of(Rig().queue) != whole / 2; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(limit_of(second.queue) == whole / 2);
  CHECK(limit_of(first.queue) == whole / 2);
}

TEST_CASE("threads may call the drop-ins while another clears the cache") {
  const Rig shared;
  std::vector<std::future<bool>> threads(8);
  for (size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::async(std::launch::async, [&shared, i] {
      const Rig rig = i % 2 == 0 ? shared : Rig();
      bool right = true;
      for (int round = 0; round < 5; ++round) {
        right &= rig.doubles(rig.queue);
        if (i == 0) clblast::ClearCache();
      }
      return right;
    });
  }
  for (auto& thread : threads) CHECK(thread.get());
}
