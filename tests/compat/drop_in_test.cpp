// What CLBlast's own suite leaves out: statuses, odd calls, and where the two libraries differ.
#include "compat/rig.hpp"
#include "support/catch.hpp"

#include <clblast.h>
#include <clblast_c.h>
#include <clblast_half.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

using Code = clblast::StatusCode;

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

TEST_CASE("searches pass over NaN, as those of each library do") {
  Rig t;
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const cl::Buffer x = t.upload({nan, 2, nan, -7, 5, 1, nan});
  const cl::Buffer found = t.upload(std::vector<cl_uint>(7, 77));
  CHECK(CLBlastiSamax(7, found(), 0, x(), 0, 1, &t.queue(), nullptr) == 0);
  CHECK(CLBlastiSamin(7, found(), 1, x(), 0, 1, &t.queue(), nullptr) == 0);
  CHECK(CLBlastiSmax(7, found(), 2, x(), 0, 1, &t.queue(), nullptr) == 0);
  CHECK(CLBlastiSmin(7, found(), 3, x(), 0, 1, &t.queue(), nullptr) == 0);
  CHECK(clblasiSamax(7, found(), 4, x(), 0, 1, nullptr, QUEUES) == 0);
  CHECK(CLBlastiSamax(2, found(), 5, x(), 0, 2, &t.queue(), nullptr) == 0);
  CHECK(clblasiSamax(2, found(), 6, x(), 0, 2, nullptr, QUEUES) == 0);
  CHECK(t.read<cl_uint>(found) == std::vector<cl_uint>{3, 5, 4, 3, 4, 0, 1});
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

TEST_CASE("a copy of a triangle, a batch or a list is written back without its gaps") {
  Rig t;
  const auto flags = GENERATE(as<cl_mem_flags>{}, CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY);
  const auto layout = GENERATE(CLBlastLayoutRowMajor, CLBlastLayoutColMajor);
  constexpr auto no = CLBlastTransposeNo;
  constexpr size_t n = 16, size = n * (n + 1);
  const cl::Buffer ones = t.upload(Floats(size, 1));
  const auto any_order =
      t.device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  cl::CommandQueue queue(t.context, t.device, any_order);
  // Each of two calls adds 2 to the elements that lie in the gaps of the other.
  const auto both_count = [&](const auto& add_to_one) {
    const cl::Buffer sums = t.upload(Floats(size, 1), flags);
    cl::UserEvent gate(t.context);
    const std::vector<cl::Event> closed{gate};
    queue.enqueueBarrierWithWaitList(&closed);
    for (const size_t which : {0, 1}) CHECK(add_to_one(sums(), which) == 0);
    gate.setStatus(CL_COMPLETE);
    queue.finish();
    return t.read(sums) == Floats(size, 3);
  };
  CHECK(both_count([&](cl_mem c, size_t which) {
    const bool upper = (which == 0) == (layout == CLBlastLayoutRowMajor);
    return CLBlastSsyrk(layout, upper ? CLBlastTriangleUpper : CLBlastTriangleLower, no, n, 2, 1,
                        ones(), 0, n, 1, c, which * n, n, &queue(), nullptr);
  }));
  CHECK(both_count([&](cl_mem c, size_t which) {
    return CLBlastSgemmStridedBatched(layout, no, no, 2, 2, 2, 1, ones(), 0, 2, 0, ones(), 0, 2, 0,
                                      1, c, which * 2, 4, 8, size / 8, &queue(), nullptr);
  }));
  CHECK(both_count([&](cl_mem y, size_t which) {
    const std::array<float, 2> alphas{2, 2};
    const std::array<size_t, 2> x_offsets{}, y_offsets{size / 2 + which, which};
    return CLBlastSaxpyBatched(size / 4, alphas.data(), ones(), x_offsets.data(), 1, y,
                               y_offsets.data(), 2, 2, &queue(), nullptr);
  }));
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
