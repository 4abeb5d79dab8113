#include "core/host_matrix.hpp"

#include "support/catch.hpp"

#include <cmath>
#include <limits>

namespace clgemm {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double decode(Type type, std::uint16_t bits) { return load_element(type, &bits, 0).real(); }

TEST_CASE("16-bit patterns have their standard values") {
  CHECK(decode(Type::f16, 0x3c00) == 1);
  CHECK(decode(Type::f16, 0xfbff) == -65504);
  CHECK(decode(Type::f16, 0x0001) == 0x1p-24);
  CHECK(decode(Type::f16, 0x7c00) == infinity);
  CHECK(decode(Type::bf16, 0x3f80) == 1);
  CHECK(decode(Type::bf16, 0xc049) == -3.140625);
  CHECK(decode(Type::bf16, 0x0001) == 0x1p-133);
  CHECK(std::isnan(decode(Type::bf16, 0x7f81)));
}

TEST_CASE("every 16-bit number survives a round trip") {
  const Type type = GENERATE(Type::f16, Type::bf16);
  int changed = 0;
  for (int bits = 0; bits <= 0xffff; ++bits) {
    const double value = decode(type, static_cast<std::uint16_t>(bits));
    std::uint16_t stored = 0;
    store_element(type, &stored, 0, value);
    changed += std::isnan(value) ? !std::isnan(decode(type, stored)) : stored != bits;
  }
  CHECK(changed == 0);
}

TEST_CASE("16-bit types round once and send ties to even") {
  CHECK(round_to(Type::f16, 2049).real() == 2048);
  CHECK(round_to(Type::f16, 2051).real() == 2052);
  CHECK(round_to(Type::f16, 2049 + 0x1p-30).real() == 2050);
  CHECK(round_to(Type::f16, 65519).real() == 65504);
  CHECK(round_to(Type::f16, 65520).real() == infinity);
  CHECK(round_to(Type::f16, 0x1p-25).real() == 0);
  CHECK(round_to(Type::bf16, 257).real() == 256);
  CHECK(round_to(Type::bf16, -1e300).real() == -infinity);
}

TEST_CASE("integer types round to even and wrap") {
  CHECK(round_to(Type::i8, -128).real() == -128);
  CHECK(round_to(Type::i8, 128).real() == -128);
  CHECK(round_to(Type::i8, 2.5).real() == 2);
  CHECK(round_to(Type::i32, 0x1p31 - 1).real() == 0x1p31 - 1);
  CHECK(round_to(Type::i32, 0x1p31).real() == -0x1p31);
  CHECK(round_to(Type::i32, -0x1p70 - 0x1p20).real() == -0x1p20);
}

TEST_CASE("integer types hold one value other than 0 for NaN and Inf") {
  const Type type = GENERATE(Type::i8, Type::i32);
  CHECK(round_to(type, std::nan("")) != 0.0);
  CHECK(round_to(type, std::nan("")) == round_to(type, -infinity));
}

TEST_CASE("a transposed conjugated view reads the same memory") {
  HostMatrix matrix(Type::c32, Layout::dense(2, 3, Order::col_major));
  matrix.fill(7);
  matrix.set(0, 1, 2, {3, 4});
  const HostView adjoint = matrix.view().transposed().conjugated();
  CHECK(adjoint.at(0, 2, 1) == Scalar(3, -4));
  CHECK(adjoint.at(0, 2, 0) == Scalar(7));
}

}  // namespace
}  // namespace clgemm
