#include "blas/harness.hpp"

#include <cmath>

namespace clgemm::test {
namespace {

using exercise::Data;
using exercise::Exercise;

constexpr std::array level3{"symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm"};

/// The kernels for GPUs, around the GEMM that is quickest to build.
const BlasOptions in_groups{.plan = "plain"};

/// A's side is `order` long, which spans several blocks of every kernel, and the other is short.
exercise::Spec long_spec(std::string_view routine, Type type, Dice& dice, Index order) {
  exercise::Spec spec = random_spec(routine, type, dice, 40);
  const bool on_the_left = spec.side == Side::left && routine.find('k') == std::string_view::npos;
  (on_the_left ? spec.m : spec.n) = order;
  return spec;
}

TEST_CASE("level 3 is exact in every type, on one block and on many") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const Type type = GENERATE(from_range(blas_types));
  SKIP_UNLESS_SUPPORTED(rig, type);
  Dice dice(static_cast<unsigned>(type));
  for (const char* routine : level3) {
    for (int round = 0; round < sweep_factor(); ++round) {
      check(rig, random_spec(routine, type, dice), in_groups);
      check(rig, long_spec(routine, type, dice, 129 + dice.below(500)), in_groups);
    }
  }
  for (int round = 0; round < 8 * sweep_factor(); ++round) {
    const exercise::Spec spec = random_spec(round % 2 == 0 ? "trmm" : "trsm", type, dice, 100);
    check(rig, spec, {.plan = "threads"});
  }
}

TEST_CASE("level 3 is exact on the plans that the device chooses") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const Type type = GENERATE(Type::f32, Type::c64, Type::bf16);
  SKIP_UNLESS_SUPPORTED(rig, type);
  Dice dice(7);
  for (const char* routine : level3) {
    for (int round = 0; round < sweep_factor(); ++round)
      check(rig, long_spec(routine, type, dice, dice.pick<Index>({256, 257, 512, 700})));
  }
}

TEST_CASE("level 3 works in pieces with a small workspace, and with none") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  Rig rig;
  const Type type = GENERATE(Type::c32, Type::f16);
  Dice dice(3);
  for (const std::uint64_t limit : {0, 20000, 100000}) {
    rig.handle.set_scratch_limit(limit);
    for (const char* routine : level3) {
      for (int round = 0; round < sweep_factor(); ++round) {
        check(rig, long_spec(routine, type, dice, 130 + dice.below(150)), in_groups);
        CHECK(rig.handle.statistics().scratch_bytes <= limit);
      }
    }
  }
}

TEST_CASE("16-bit products and updates may have an f32 result") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  Dice dice(5);
  for (const char* routine : {"symm", "syrk", "syr2k"}) {
    exercise::Spec spec = long_spec(routine, Type::bf16, dice, 300);
    spec.out = Type::f32, spec.alpha = 3;
    check(rig, spec, in_groups);
  }
}

TEST_CASE("an Inf in B reaches only the rows that depend on it") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string routine = GENERATE("trmm", "trsm");
  const BlasOptions options{.plan = GENERATE("plain", "threads")};
  for (const Index row : {5, 131, 299}) {
    Exercise call({.routine = routine, .m = 300, .n = 3});
    call.operand("B").set(0, row, 1, infinity);
    call.upload(rig.context);
    call.enqueue(rig.handle, options);
    const HostMatrix b = call.download(rig.queue).front();
    Index spoilt = 0;
    for (Index i = 0; i < 300; ++i)
      for (Index j = 0; j < 3; ++j)
        spoilt += (i < row || j != 1) && !is_finite(b.at(0, i, j)) ? 1 : 0;
    CHECK(spoilt == 0);
    CHECK_FALSE(is_finite(b.at(0, row, 1)));
  }
}

TEST_CASE("TRMM is exact where its bands of rows go as one tapered batch") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string plan = EACH_PLAN("tiled", "plain");
  const Index units = rig.device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    for (const Index m : {384, 411}) {
      check(rig, {.routine = "trmm", .m = m, .n = 11 * units, .triangle = triangle, .alpha = 2},
            {.plan = plan});
    }
  }
}

TEST_CASE("TRSM is backward stable on an ill-conditioned triangle") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const BlasOptions options{.plan = GENERATE("plain", "threads")};
  // A random triangle's condition grows exponentially. With B = A * X for a modest X, a solve by
  // inverted blocks leaves a huge residual.
  constexpr Index m = 300, n = 4;
  Exercise call({.routine = "trsm", .m = m, .n = n, .data = Data::random});
  exercise::Operand &a = call.operand("A"), &b = call.operand("B");
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j < i; ++j) a.set(0, i, j, std::sin(static_cast<double>(i * j * (i + j))));
    a.set(0, i, i, 1.75);
    for (Index col = 0; col < n; ++col) {
      Scalar sum = 0;
      for (Index j = 0; j <= i; ++j) sum += a.at(0, i, j) * std::cos(static_cast<double>(j + col));
      b.set(0, i, col, sum);
    }
  }
  const HostMatrix x = check(rig, call, options).front();
  // The problem is as ill-conditioned as claimed: the solution itself is far off.
  CHECK(std::abs(x.at(0, m - 1, 0) - std::cos(m - 1.0)) > 1e-2);
  CHECK(is_finite(x.at(0, m - 1, 0)));
}

TEST_CASE("level 3 keeps no partial sum in 16 bits") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  Rig rig;
  rig.handle.set_scratch_limit(GENERATE(0, 1 << 24));
  // The last row's sum climbs to 131072, which f16 cannot hold, and cancels.
  constexpr Index m = 513;
  const std::string routine = GENERATE("trmm", "trsm");
  Exercise call({.routine = routine, .type = Type::f16, .m = m, .n = 2});
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double last_row = j < 256 ? 512 : -512;
      call.operand("A").set(0, i, j, i == j ? 1 : i == m - 1 ? last_row : 0);
    }
    for (const Index col : {0, 1}) call.operand("B").set(0, i, col, 1);
  }
  CHECK(check(rig, call, in_groups).front().at(0, m - 1, 1) == 1.0);
}

TEST_CASE("a conjugated output gives the conjugate equation") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const Scalar alpha(2, 1), beta(1, -3);
  const auto both_ways = [&](const char* routine, const auto& enqueue) {
    Exercise call({.routine = routine,
                   .type = Type::c32,
                   .m = 140,
                   .n = 140,
                   .k = 9,
                   .alpha = alpha,
                   .beta = beta});
    call.upload(rig.context);
    const auto view = [&](const char* name) { return call.operand(name).view().conjugated(); };
    enqueue(view);
    CHECK_EMPTY(call.judge(call.download(rig.queue)).fault);
  };
  const Scalar a = std::conj(alpha), b = std::conj(beta);
  both_ways("hemm", [&](auto view) {
    hemm(rig.handle, Side::left, a, view("A"), view("B"), b, view("C"), in_groups);
  });
  both_ways("syrk", [&](auto view) { syrk(rig.handle, a, view("A"), b, view("C"), in_groups); });
  both_ways("her2k", [&](auto view) {
    her2k(rig.handle, a, view("A"), view("B"), b.real(), view("C"), in_groups);
  });
  both_ways("trmm",
            [&](auto view) { trmm(rig.handle, Side::left, a, view("A"), view("B"), in_groups); });
}

TEST_CASE("level 3 refuses what does not fit, and names it") {
  const Rig rig;
  const cl::Buffer first(rig.context, CL_MEM_READ_WRITE, 400),
      second(rig.context, CL_MEM_READ_WRITE, 400);
  const Matrix a = row_major<float>(first, 4, 4), b = row_major<float>(second, 4, 3);
  const auto expect = [](Status status, const char* text, const std::function<void()>& call) {
    const Error error = error_of(call);
    CHECK(error.status() == status);
    CHECK_CONTAINS(error.what(), text);
  };
  expect(Status::invalid_argument, "A: the view must say which triangle",
         [&] { trsm(rig.handle, Side::left, 1, a, b); });
  expect(Status::invalid_shape, "B: it is 4 x 3, but must be 4 x 4",
         [&] { trsm(rig.handle, Side::right, 1, a.lower(), b); });
  expect(Status::invalid_argument, "7 is not a side",
         [&] { trmm(rig.handle, static_cast<Side>(7), 1, a.lower(), b); });
  expect(Status::invalid_argument, "C: the routine takes no unit diagonal",
         [&] { syrk(rig.handle, 1, b, 0, a.lower().unit_diagonal()); });
  expect(Status::invalid_argument, "A: GEMM takes no triangle",
         [&] { gemm(rig.handle, 1, a.lower(), b, 0, b.shifted(20)); });
  expect(Status::overlap, "B: it shares memory with A",
         [&] { trmm(rig.handle, Side::left, 1, a.lower(), a); });
}

TEST_CASE("OMATCOPY is exact either way round") {
  const Rig rig;
  const std::string style = EACH_STYLE();
  Dice dice(11);
  for (const Type type : blas_types) {
    for (int round = 0; round < 6 * sweep_factor() && rig.supports(type); ++round)
      check(rig, random_spec("omatcopy", type, dice, 300), {.plan = style});
  }
}

}  // namespace
}  // namespace clgemm::test
