// GEMV, SYMV, HEMV, TRMV and TRSV in each kind of storage. CLGEMM_TEST_SWEEP=6 sweeps every type.
#include "blas/harness.hpp"

#include <cmath>

namespace clgemm::test {
namespace {

using exercise::Exercise;
using Call = exercise::Spec;

constexpr std::array products{"gemv", "gbmv", "symv", "sbmv", "spmv", "hemv", "hbmv", "hpmv"};
constexpr std::array triangles{"trmv", "tbmv", "tpmv", "trsv", "tbsv", "tpsv"};
constexpr std::array orders{Order::row_major, Order::col_major};

void sweep(const Rig& rig, Type type, const std::string& plan, Index largest, int rounds) {
  Dice dice(static_cast<unsigned>(largest));
  const auto run = [&](const char* routine) {
    if (!exercise::takes(routine, type)) return;
    for (int round = 0; round < rounds; ++round) {
      Call call = random_spec(routine, type, dice, largest);
      if (round % 3 == 0) call.data = exercise::Data::random;
      check(rig, call, {.plan = plan});
    }
  };
  std::ranges::for_each(products, run);
  std::ranges::for_each(triangles, run);
}

template <class Function>
void each_orientation(Call call, Function visit) {
  for (const Order order : orders) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      call.order = order, call.triangle = triangle;
      visit(call);
    }
  }
}

void check_each_orientation(const Rig& rig, const Call& call, const std::string& plan) {
  each_orientation(call, [&](const Call& turned) { check(rig, turned, {.plan = plan}); });
}

/// Without the reference's verdict.
HostMatrix result_of(const Rig& rig, Exercise& call, const BlasOptions& options) {
  call.upload(rig.context);
  call.enqueue(rig.handle, options);
  return call.download(rig.queue).front();
}

bool can_relay(const Rig& rig) {
  Exercise empty({.routine = "trsv", .n = 0});
  return error_of([&] { result_of(rig, empty, {.plan = "relay"}); }).status() !=
         Status::unsupported;
}

/// Sets what is stored of a square or dense operand.
template <class Function>
void assign(exercise::Operand& operand, Function value) {
  const Region region(operand.host.layout, operand.structure);
  for (Index row = 0; row < region.stored_rows(); ++row)
    for (Index col = region.first_col(row); col < region.end_col(row); ++col)
      operand.set(0, row, col, value(row, col));
}

TEST_CASE("level 2 is right for random shapes, storage, strides and batches") {
  SKIP_IF_SIMULATED();
  const std::string plan = EACH_STYLE();
  Rig rig;
  std::vector types{Type::f32, plan == "threads" ? Type::c64 : Type::c32};
  if (sweep_factor() > 1) types.assign(blas_types.begin(), blas_types.end());
  for (const Type type : types) {
    if (!rig.supports(type)) continue;
    sweep(rig, type, plan, 70, 12 * sweep_factor());
    sweep(rig, type, plan, 700, 2 * sweep_factor());
  }
}

TEST_CASE("level 2 is right for tall, wide and large matrices, with or without scratch") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const std::string plan = EACH_STYLE();
  Rig rig;
  if (GENERATE(false, true)) rig.handle.set_scratch_limit(0);
  for (const auto& [m, n] : {std::pair(3, 300001), {40, 20000}, {20000, 4}, {1100, 1032}}) {
    for (const Order order : orders) {
      check(rig, {.routine = "gemv", .m = m, .n = n, .order = order, .alpha = 2, .beta = -1},
            {.plan = plan});
    }
  }
  for (const char* routine : {"symv", "spmv", "trmv", "tpmv", "trsv", "tpsv"})
    check_each_orientation(rig, {.routine = routine, .n = 1100, .unit_diagonal = true}, plan);
}

TEST_CASE("bands of any width are right, and the work grows only with the band") {
  SKIP_IF_SIMULATED();
  const std::string plan = EACH_STYLE();
  Rig rig;
  for (const auto& [n, width] : {std::pair(40000, 1), {900, 0}, {1500, 37}, {1500, 600}}) {
    for (const char* routine : {"gbmv", "sbmv", "tbmv", "tbsv"}) {
      check_each_orientation(
          rig, {.routine = routine, .m = n + 50, .n = n, .below = width, .above = width}, plan);
    }
  }
}

TEST_CASE("a thread is right where its vectors outgrow its local memory, with or without scratch") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  Rig rig;
  SKIP_UNLESS_SUPPORTED(rig, Type::c64);
  if (GENERATE(false, true)) rig.handle.set_scratch_limit(0);
  // A block has at most 2048 of these elements.
  for (const char* routine : {"gbmv", "hbmv", "tbmv", "tbsv"}) {
    check_each_orientation(rig,
                           {.routine = routine,
                            .type = Type::c64,
                            .m = 4300,
                            .n = 4201,
                            .below = 11,
                            .above = 14,
                            .unit_diagonal = true,
                            .increment_x = -2},
                           "threads");
  }
}

TEST_CASE("an Inf in x reaches only the elements that depend on it") {
  SKIP_IF_SIMULATED();
  const std::string plan = EACH_STYLE();
  const std::string routine = GENERATE("gbmv", "sbmv", "trmv", "tpmv", "trsv");
  Rig rig;
  constexpr Index n = 150, width = 40, spot = 70;
  each_orientation(
      {.routine = routine, .m = n, .n = n, .below = width, .above = width}, [&](const Call& spec) {
        INFO(describe(spec));
        Exercise call(spec);
        assign(call.operand("A"), [](Index, Index) { return 1; });
        call.operand("x").set(0, spot, 0, infinity);
        const HostMatrix result = result_of(rig, call, {.plan = plan});
        for (Index row = 0; row < n; ++row) {
          const Index beyond = spec.triangle == Triangle::lower ? row - spot : spot - row;
          const bool depends = routine[1] == 'b' ? std::abs(beyond) <= width : beyond >= 0;
          CHECK(std::isfinite(result.at(0, row, 0).real()) != depends);
        }
      });
}

TEST_CASE("a symmetric matrix that is read once is right, and an Inf in x makes no NaN") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const Rig rig;
  // So much that it pays on the device, in an odd and an even number of squares.
  const bool on_cpu = rig.device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU;
  const Index n = GENERATE(300, 333),
              batch = on_cpu ? 2 * rig.device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() : 256;
  for (const char* routine : {"hemv", "hpmv"}) {
    check_each_orientation(rig,
                           {.routine = routine,
                            .type = Type::c32,
                            .n = n,
                            .batch = batch,
                            .increment_x = -2,
                            .alpha = 2,
                            .beta = -1},
                           "groups");
  }
  Exercise call({.routine = "symv", .n = n, .batch = batch});
  assign(call.operand("A"), [](Index, Index) { return 1; });
  call.operand("x").set(0, n - 1, 0, infinity);
  for (const char* plan : {"threads", "groups"}) {
    const HostMatrix result = result_of(rig, call, {.plan = plan});
    for (Index row = 0; row < n; ++row) CHECK(result.at(0, row, 0) == infinity);
  }
}

TEST_CASE("a solve in relay is right for any storage, and does without scratch") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  Rig rig;
  if (!can_relay(rig)) SKIP_TEST("the runtime's work-groups cannot wait for each other");
  std::vector types{Type::f32};
  if (sweep_factor() > 1) types.assign(blas_types.begin(), blas_types.end());
  for (const Type type : types) {
    if (!rig.supports(type)) continue;
    for (const char* routine : {"trsv", "tpsv", "tbsv"}) {
      for (const Index width : {0, 5, 200}) {
        check_each_orientation(rig,
                               {.routine = routine,
                                .type = type,
                                .n = 512 + width,
                                .below = width,
                                .above = width,
                                .batch = 1 + width % 3,
                                .unit_diagonal = width == 5,
                                .increment_x = width == 5 ? -2 : 1},
                               "relay");
        CHECK(last_plan() == "relay");
      }
    }
  }
  rig.handle.set_scratch_limit(0);
  check(rig, {.routine = "trsv", .n = 600}, {.plan = "relay"});
  CHECK(last_plan() == "groups");
}

TEST_CASE("a relay hands on any NaN") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const Rig rig;
  if (!can_relay(rig)) SKIP_TEST("the runtime's work-groups cannot wait for each other");
  constexpr Index n = 300;
  Exercise call({.routine = "trsv", .n = n, .unit_diagonal = true});
  std::ranges::fill(call.operand("x").host.bytes, std::byte{0xff});
  CHECK(std::isnan(result_of(rig, call, {.plan = "relay"}).at(0, n - 1, 0).real()));
}

TEST_CASE("a solve takes pivots that have no reciprocal, and keeps an Inf to itself") {
  SKIP_IF_SIMULATED();
  const std::string plan = EACH_STYLE();
  const Rig rig;
  constexpr Index n = 200;
  Exercise call({.routine = "tbsv", .n = n});
  const auto pivot = [](Index row, Index) { return row == 9 ? 0x1.8p127 : row == 150 ? 0 : 3; };
  assign(call.operand("A"), pivot);
  assign(call.operand("x"), [](Index row, Index) { return row == 9 ? 0x1.8p126 : 1.5; });
  std::vector<double> expected(n, 0.5);
  expected[150] = infinity;
  CHECK(values_of(result_of(rig, call, {.plan = plan})) == expected);
}

TEST_CASE("with no columns, or with alpha = 0, y is scaled and nothing else is read") {
  Rig rig;
  const double beta = GENERATE(0.0, 1.0, 3.0);
  check(rig, {.routine = "gemv", .m = 5, .n = 0, .beta = beta});
  check(rig, {.routine = "gemv", .m = 0, .n = 5, .beta = beta});
  check(rig, {.routine = "spmv", .n = 5, .alpha = 0, .beta = beta});
  check(rig, {.routine = "trsv", .n = 0});
}

TEST_CASE("16-bit products are summed in f32 and rounded once, with or without scratch") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const std::string plan = EACH_STYLE();
  Rig rig;
  if (GENERATE(false, true)) rig.handle.set_scratch_limit(0);
  const Type type = plan == "threads" ? Type::f16 : Type::bf16;
  constexpr Index n = 1201;
  // The last row's sum climbs to 120,000, and cancels to 1.
  const auto climbing = [](Index row, Index col) {
    return row == col ? 1 : row < n - 1 ? 0 : col < n / 2 ? 199 : -199;
  };
  for (const char* routine : {"gemv", "trmv", "trsv"}) {
    Exercise call({.routine = routine, .type = type, .m = n, .n = n});
    assign(call.operand("A"), climbing);
    assign(call.operand("x"), [](Index, Index) { return 1; });
    CHECK(check(rig, call, {.plan = plan}).front().at(0, n - 1, 0) == 1.0);
  }
}

TEST_CASE("a 16-bit solve keeps f32 values until the end, if it has scratch") {
  SKIP_IF_SIMULATED();
  Rig rig;
  const bool scratch = GENERATE(true, false);
  if (!scratch) rig.handle.set_scratch_limit(0);
  const Index n = scratch ? 1101 : 101;  // Two launches of a thread, or two tiles of a work-group.
  // The first unknown is 1 / 3, and the last is 1024 - 3072 times that.
  Exercise call({.routine = "trsv", .type = Type::f16, .n = n});
  assign(call.operand("A"), [&](Index row, Index col) {
    return row == 0 ? 3 : row == col ? 1 : row - col == n - 1 ? 3072 : 0;
  });
  assign(call.operand("x"), [&](Index row, Index) { return row == n - 1 ? 1024 : 1; });
  const double last =
      result_of(rig, call, {.plan = scratch ? "" : "groups"}).at(0, n - 1, 0).real();
  CHECK(std::abs(last - (scratch ? 0 : 0.25)) < 1e-3);
}

TEST_CASE("a solve divides exactly where it can, and squares no complex pivot") {
  Rig rig;
  Exercise real({.routine = "tbsv", .n = 1000});
  assign(real.operand("A"), [](Index row, Index) { return static_cast<double>(row + 1); });
  assign(real.operand("x"), [](Index row, Index) { return 7.0 * static_cast<double>(row + 1); });
  const std::string plan = EACH_STYLE();
  CHECK(values_of(result_of(rig, real, {.plan = plan})) == std::vector<double>(1000, 7));

  for (const double size : {0x1p100, 0x1p-100}) {
    Exercise complex({.routine = "trsv", .type = Type::c32, .n = 1});
    complex.operand("A").set(0, 0, 0, Scalar(1, 2) * size);
    complex.operand("x").set(0, 0, 0, Scalar(-5, 10) * size);
    CHECK(result_of(rig, complex, {.plan = plan}).at(0, 0, 0) == Scalar(3, 4));
  }
  // The parts of a pivot, or of x, add up to more than f32 holds.
  const Scalar huge = Scalar(3, 3) * 0x1p126;
  for (const auto& [pivot, x] :
       {std::pair<Scalar, Scalar>{huge, huge}, {huge, 0x1.8p126}, {{2, 2}, huge}}) {
    Exercise complex({.routine = "trsv", .type = Type::c32, .n = 1});
    complex.operand("A").set(0, 0, 0, pivot);
    complex.operand("x").set(0, 0, 0, x);
    CHECK(result_of(rig, complex, {.plan = plan}).at(0, 0, 0) == x / pivot);
  }
}

TEST_CASE("conjugating every view and scalar of a level 2 call changes no value") {
  const std::string plan = EACH_STYLE();
  Rig rig;
  const Type type = plan == "threads" ? Type::c64 : Type::c32;
  SKIP_UNLESS_SUPPORTED(rig, type);
  for (const std::string routine : {"gemv", "symv", "hemv", "trmv", "trsv"}) {
    const Scalar alpha(2, 1), beta(-1, 3);
    const bool hermitian = routine == "hemv";
    Exercise call(
        {.routine = routine, .type = type, .m = 45, .n = 67, .alpha = alpha, .beta = beta});
    const HostMatrix expected = check(rig, call, {.plan = plan}).front();
    call.restore(rig.queue);
    const auto view = [&](const char* name) { return call.operand(name).view().conjugated(); };
    if (routine[0] == 't') {
      (routine == "trmv" ? trmv : trsv)(rig.handle, view("A"), view("x"), {.plan = plan});
    } else {
      (routine == "gemv" ? gemv
       : hermitian       ? hemv
                   : symv)(rig.handle, std::conj(alpha), view("A"), view("x"), std::conj(beta),
                           view("y"), {.plan = plan});
    }
    const HostMatrix result = call.download(rig.queue).front();
    for (Index row = 0; row < result.layout.rows; ++row)
      CHECK(result.at(0, row, 0) == expected.at(0, row, 0));
  }
}

TEST_CASE("a matrix may run backwards, have gaps both ways, or repeat a row") {
  const std::string plan = EACH_STYLE();
  const Storage storage = GENERATE(Storage{.step = -1}, Storage{.step = 3, .shared = true},
                                   Storage{.order = Order::col_major, .step = -2});
  Rig rig;
  Product product(rig, {.m = 53, .n = 1, .k = 71, .a = storage, .batch = 2});
  if (storage.shared) product.a.host.layout.row_stride = 0;
  product.upload();
  gemv(rig.handle, 1, product.a.view(), product.b.view(), 0, product.c.view(), {.plan = plan});
  CHECK_EMPTY(product.compare(product.download()));
}

TEST_CASE("the f32 math mode does not lower the accuracy of GEMV") {
  Rig rig;
  Exercise call({.routine = "gemv", .m = 300, .n = 2000, .data = exercise::Data::random});
  const HostMatrix strict = check(rig, call).front();
  CHECK(values_of(result_of(rig, call, {.f32_math = F32Math::tf32})) == values_of(strict));
}

TEST_CASE("level 2 refuses bad operands, and names them") {
  Rig rig;
  const cl::Buffer buffer(rig.context, CL_MEM_READ_WRITE, 100 * sizeof(float));
  const Matrix a = row_major<float>(buffer, 4, 4), x = vector_view<float>(buffer, 4).shifted(20),
               y = x.shifted(10), shorter = vector_view<float>(buffer, 3).shifted(40);
  const auto refuses = [](std::string_view message, const std::function<void()>& call) {
    CHECK_CONTAINS(std::string(error_of(call).what()), message);
  };
  const Handle& blas = rig.handle;
  refuses("x: it is 3 x 1, but must be 4 x 1", [&] { gemv(blas, 1, a, shorter, 0, y); });
  refuses("y: it is 3 x 1, but must be 4 x 1", [&] { gemv(blas, 1, a, x, 0, shorter); });
  refuses("A: the routine takes no triangle", [&] { gemv(blas, 1, a.lower(), x, 0, y); });
  refuses("y: it shares memory with x", [&] { gemv(blas, 1, a, x, 0, x); });
  refuses("alpha: ", [&] { gemv(blas, Scalar(0, 1), a, x, 0, y); });
  refuses("A: the view must say which triangle", [&] { symv(blas, 1, a, x, 0, y); });
  refuses("A: the routine takes no unit diagonal",
          [&] { hemv(blas, 1, a.upper().unit_diagonal(), x, 0, y); });
  refuses("x: its type is f16", [&] { trmv(blas, a.lower(), vector_view(buffer, Type::f16, 4)); });
  refuses("x: it shares memory with A",
          [&] { trsv(blas, a.lower(), vector_view<float>(buffer, 4)); });
  refuses("needs 101 elements", [&] { trsv(blas, a.lower(), x.shifted(77)); });
}

}  // namespace
}  // namespace clgemm::test
