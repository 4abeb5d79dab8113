// <clgemm/check.hpp> as a C++17 program without OpenCL sees it.
#include "support/catch.hpp"

#include <clgemm/check.hpp>

#include <array>
#include <future>
#include <random>
#include <sstream>

#ifdef CL_SUCCESS
#error "<clgemm/check.hpp> must not need OpenCL"
#endif

namespace clgemm::test {
namespace {

using Floats = std::vector<float>;

static_assert(std::is_same_v<decltype(row_major(std::declval<const Floats&>(), 1, 1)), HostArray>);
static_assert(!std::is_convertible_v<HostArray, WritableHostArray>);

Floats random_floats(std::int64_t rows, std::int64_t cols, unsigned seed) {
  std::mt19937 random(seed);
  Floats all(rows * cols);
  for (float& value : all) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return all;
}

/// C starts as the right result.
struct Product {
  static constexpr std::int64_t m = 24, n = 40, k = 30;

  Product() { reference_gemm(a, b, c); }

  const Floats a_data = random_floats(m, k, 1), b_data = random_floats(k, n, 2);
  const Floats initial = random_floats(m, n, 3);
  Floats c_data = initial;
  const HostArray a = row_major(a_data, m, k), b = row_major(b_data, k, n);
  const WritableHostArray c = row_major(c_data, m, n);
  CheckOptions options;
};

template <class Call>
void check_refusal(Status status, const char* message, Call call) {
  try {
    static_cast<void>(call());
    FAIL("not refused: " << message);
  } catch (const Error& error) {
    CHECK(error.status() == status);
    CHECK_CONTAINS(std::string(error.what()), message);
    CHECK(std::string(error.what()).rfind(error.operand(), 0) == 0);
  }
}

/// Rows 1 and 2 of A meet two experts of q8_0, and rows 0 and 3 none.
struct Experts {
  Experts() {
    for (int block = 0; block < 2; ++block) {
      weights[34 * block + 1] = block == 0 ? 0x3c : 0x40;  // 1 and 2 in f16.
      for (int i = 0; i < 32; ++i) weights[34 * block + 2 + i] = 1;
    }
    b.batch = 2;
    options.activation = Activation::relu;
    options.a_scales = row_major(scales, 4, 1);
    options.gate = row_major(gate, 4, 1);
    options.residual = row_major(residual, 4, 1);
    options.pre_activation = row_major(before, 4, 1);
    options.group_offsets = row_major(offsets, 1, 3);
  }

  const std::vector<std::int8_t> codes = std::vector<std::int8_t>(128, 1);
  std::vector<std::uint8_t> weights = std::vector<std::uint8_t>(68);
  const Floats scales{1, 0.5, -1, 1}, gate{2, 3, 4, 5}, residual{10, 20, 30, 40};
  std::vector<std::int32_t> offsets{1, 2, 3};
  Floats result = Floats(4, 7), before = Floats(4, 9);
  const HostArray a = row_major(codes, 4, 32);
  HostArray b = row_major(weights, Type::q8_0, 1, 32).transposed();
  const WritableHostArray c = row_major(result, 4, 1);
  CheckOptions options;
};

TEST_CASE_METHOD(Experts,
                 "the reference writes both outputs of the groups, and checks judge both") {
  reference_gemm(a, b, c, options);
  CHECK(result == Floats{7, 68, 30, 7});
  CHECK(before == Floats{9, 16, -64, 9});
  CHECK(check(a, b, c, options).right());

  before[2] = 0;
  const CheckReport report = check(a, b, c, options);
  CHECK(report.wrong() == 1);
  CHECK(report.of_pre_activation());
  CHECK_CONTAINS(report.text(), "pre-activation");

  const Floats initial{7, 0, 0, 8};
  options.initial_c = row_major(initial, 4, 1);
  CHECK(compare(a, b, c, options).worst().row == 3);
  CHECK_FALSE(compare(a, b, c, options).of_pre_activation());
}

TEST_CASE_METHOD(Experts, "offsets, scales and overlaps that make no product are refused") {
  const auto checking = [&] { return check(a, b, c, options); };
  offsets[1] = 0;
  check_refusal(Status::invalid_argument, "number 1 is 0, after 1", checking);
  offsets[1] = 5;
  check_refusal(Status::invalid_argument, "C has 4 rows", checking);
  offsets[1] = 2;
  options.residual = c;
  check_refusal(Status::overlap, "copy it before the product", checking);
  options.a_scales = row_major(scales, 3, 1);
  check_refusal(Status::invalid_shape, "3 rows", checking);
}

TEST_CASE("the reference follows the views and leaves the gaps alone") {
  const float a[] = {1, 4, 2, 5, 3, 6};
  const std::array<float, 6> b{12, 11, 10, 9, 8, 7};
  const Floats bias{-60, 1};
  HostArray backwards = row_major(b, 3, 2).shifted(5);
  backwards.row_stride = -2;
  backwards.col_stride = -1;
  Floats c(6, 1);
  CheckOptions options;
  options.beta = -1;
  options.bias = row_major(bias.data(), 1, 2);
  options.activation = relu;
  reference_gemm(col_major(a, 2, 3), backwards, row_major(c, 2, 3).block(0, 1, 2, 2), options);
  CHECK(c == Floats{1, 0, 64, 1, 78, 154});
}

TEST_CASE("the reference takes complex and 16-bit and integer batches") {
  using Complex = std::complex<double>;
  const std::vector<Complex> z{{1, 2}, {3, 4}};
  std::vector<Complex> products(2);
  const auto out = row_major(products, 1, 1).batched(2).conjugated();
  reference_gemm(row_major(z, 1, 1).batched(2), row_major(z, 1, 1).adjoint(), out);
  CHECK(products == std::vector<Complex>{{5, 0}, {11, 2}});
  CHECK(check(row_major(z, 1, 1).batched(2), row_major(z, 1, 1).adjoint(), out));

  const std::uint16_t two_three[] = {0x4000, 0x4040};
  float sum = 0;
  reference_gemm(row_major<BFloat16>(two_three, 1, 2), col_major(two_three, Type::bf16, 2, 1),
                 row_major(&sum, 1, 1));
  CHECK(sum == 13);

  const std::int8_t bytes[] = {-128, 127};
  std::int32_t off_by_one = 128 * 128 + 127 * 127 + 1;
  CHECK(!check(row_major(bytes, 1, 2), row_major(bytes, 2, 1), row_major(&off_by_one, 1, 1)));
}

TEST_CASE("the reference may overwrite its own input") {
  Floats x{1, 2, 3, 4};
  const auto view = row_major(x, 2, 2);
  reference_gemm(view, view, view);
  CHECK(x == Floats{7, 10, 15, 22});
}

TEST_CASE_METHOD(Product, "a right result has no causes and no map") {
  const CheckReport report = check(a, b, c);
  CHECK(report.right());
  CHECK(report.rows() == m);
  CHECK(report.rows_recomputed() == m);
  CHECK(report.relative_error() < 1e-7);
  CHECK(report.causes().empty());
  CHECK_CONTAINS(report.text(), "right: 0 wrong elements");
  CHECK_CONTAINS(report.json(), R"("bound":"worst-case")");
  CHECK_CONTAINS(report.json(), R"("causes":[],"map":null)");
}

TEST_CASE_METHOD(Product, "an empty product is right however long its other side") {
  const float* none = nullptr;
  const auto tall = row_major(none, INT64_MAX, 0);
  CHECK(check(tall, row_major(none, 0, 0), tall));
  reference_gemm(row_major(none, m, 0), row_major(none, 0, n), c);
  CHECK(c_data == Floats(c_data.size(), 0));
}

TEST_CASE_METHOD(Product, "a wrong element is located and drawn") {
  const float expected = std::exchange(c_data[5 * n + 9], 100);
  const CheckReport report = check(a, b, c);
  CHECK(report.wrong() == 1);
  CHECK(report.worst().row == 5);
  CHECK(report.mismatches().at(0).col == 9);
  CHECK(report.mismatches().at(0).got.real == 100);
  CHECK(static_cast<float>(report.worst().expected.real) == expected);
  std::ostringstream out;
  out << report;
  CHECK_CONTAINS(out.str(), "cells of 2 x 1:  . right  x some wrong\n");
  CHECK_CONTAINS(out.str(), "   col 0       8       16");
  CHECK_CONTAINS(out.str(), "row  4 .........x" + std::string(30, '.') + "\n");

  const CheckReport bare = compare(a, b, c);
  CHECK(bare.wrong() == 1);
  CHECK(bare.causes().empty());
  CHECK(report.text().rfind(bare.text(), 0) == 0);
}

TEST_CASE_METHOD(Product, "a cause has its id and its name and its story") {
  const auto explains = [&](CauseId id, const char* name) {
    const CheckReport report = check(a, b, c, options);
    INFO(report);
    const Cause cause = report.causes().at(0);
    CHECK(cause.id == id);
    CHECK(cause.name == name);
    CHECK(cause.share > 0.9);
    CHECK_CONTAINS(report.json(), cause.evidence);
    CHECK_CONTAINS(report.text(), "\nadvice    " + cause.advice.substr(0, 20));
    std::istringstream lines(report.text().substr(report.text().find("\nmap")));
    for (std::string line; std::getline(lines, line);) CHECK(line.size() <= 100);
  };
  std::copy_n(initial.begin(), 3 * n, c_data.begin());
  options.initial_c = row_major(initial, m, n);
  explains(CauseId::unwritten, "unwritten");
  reference_gemm(a.block(0, 0, m, 16), b.block(0, 0, 16, n), c);
  explains(CauseId::short_sum, "short-sum");
}

TEST_CASE_METHOD(Product, "the map keeps the entries of a batch apart") {
  const auto inputs = a.block(0, 0, 7, k).batched(3, 7 * k);
  c_data[13 * n] = c_data[14 * n + 1] = 100;
  const std::string text = check(inputs, b, c.block(0, 0, 7, n).batched(3, 7 * n)).text();
  CHECK_CONTAINS(text, "        row 6 #...");
  CHECK_CONTAINS(text, "entry 2 row 0 .x..");
}

TEST_CASE_METHOD(Product, "beta scales the initial C of the options") {
  options.alpha = 2;
  options.beta = -0.5;
  options.initial_c = row_major(initial, m, n);
  CHECK(!compare(a, b, c, options));
  reference_gemm(a, b, c, options);
  CHECK(check(a, b, c, options));
  options.beta = 0.5;
  CHECK(!compare(a, b, c, options));
}

TEST_CASE_METHOD(Product, "the math mode widens what is allowed") {
  for (float& value : c_data) value *= 1 + 0x1p-12F;
  CHECK(!compare(a, b, c));
  options.f32_math = F32Math::tf32;
  CHECK(compare(a, b, c, options));
}

TEST_CASE("comparing and checking both see a lost precision that the worst case would hide") {
  constexpr std::int64_t k = 8192;
  const Floats a = random_floats(8, k, 1), b = random_floats(k, 8, 2);
  Floats coarse = a, c(64);
  for (float& value : coarse) value = std::round(value * 1024) / 1024;
  reference_gemm(row_major(coarse, 8, k), row_major(b, k, 8), row_major(c, 8, 8));
  for (const auto judge : {compare, check}) {
    const CheckReport report =
        judge(row_major(a, 8, k), row_major(b, k, 8), row_major(c, 8, 8), {});
    CHECK(!report.right());
    CHECK_CONTAINS(report.text(), "\nbound     tightened");
    CHECK_CONTAINS(report.json(), R"("bound":"usual")");
  }
}

TEST_CASE("a report that cannot tell is not right, and says why") {
  const Floats a{1e8, 1, -1e8}, b{1, 1, 1}, c{0};
  const CheckReport report = check(row_major(a, 1, 3), row_major(b, 3, 1), row_major(c, 1, 1));
  CHECK((report.undecided() && !report && report.wrong() == 0));
  const Cause cause = report.causes().at(0);
  CHECK_CONTAINS(cause.evidence, "A fault would look the same");
}

TEST_CASE_METHOD(Product, "bad views are refused by name and C stays as it was") {
  const Floats before = c_data;
  const auto refuses = [&](Status status, const char* message, const HostArray& first,
                           const WritableHostArray& result) {
    check_refusal(status, message, [&] { return check(first, b, result, options); });
    check_refusal(status, message, [&] { reference_gemm(first, b, result, options); });
  };
  const auto* bytes = reinterpret_cast<const char*>(a_data.data());
  refuses(Status::invalid_shape, "B: it is 30 x 40, but A is 30 x 24", a.transposed(), c);
  refuses(Status::invalid_shape, "too large for any memory", row_major(a_data, INT64_MAX, k), c);
  refuses(Status::invalid_stride, "runs into itself", row_major(a_data, m, k, k - 1), c);
  refuses(Status::buffer_too_small, "needs 721 elements; the array holds 720", a.shifted(1), c);
  refuses(Status::buffer_too_small, "starts 1 elements before the array", a, c.shifted(-1));
  refuses(Status::invalid_buffer, "A: the data is null",
          row_major(static_cast<float*>(nullptr), m, k), c);
  refuses(Status::invalid_buffer, "not aligned to 4 bytes", row_major<float>(bytes + 1, m, k), c);
  refuses(Status::invalid_argument, "B: its type is f32", row_major<double>(bytes, m, k), c);
  refuses(Status::overlap, "has elements that share memory", a, c.batched(2, 0));
  options.initial_c = row_major(initial, n, m);
  refuses(Status::invalid_shape, "initial C: it is 40 x 24, but C is 24 x 40", a, c);
  options.initial_c = row_major<std::int32_t>(initial, m, n);
  refuses(Status::invalid_argument, "initial C: its type is i32", a, c);
  CHECK(c_data == before);
}

TEST_CASE_METHOD(Product, "a check with beta needs a copy of the initial C") {
  const auto call = [&] { return check(a, b, c, options); };
  options.beta = 1;
  check_refusal(Status::invalid_argument, "beta is not 0, so initial_c must hold", call);
  options.initial_c = c;
  check_refusal(Status::overlap, "copy it before the product", call);
}

TEST_CASE_METHOD(Product, "threads that check at once get the same report") {
  c_data[7] = 100;
  const auto json = [&] { return check(a, b, c).json(); };
  std::array<std::future<std::string>, 4> reports;
  for (auto& report : reports) report = std::async(std::launch::async, json);
  for (auto& report : reports) CHECK(report.get() == json());
}

}  // namespace
}  // namespace clgemm::test
