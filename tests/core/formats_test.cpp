// fp8 against the OCP's definition of it, and GGUF's blocks against some that are written out.
#include "core/blocks.hpp"
#include "core/host_matrix.hpp"
#include "support/catch.hpp"

#include <cmath>
#include <limits>
#include <map>

namespace clgemm {
namespace {

double value_of(Type type, int code) {
  const auto byte = static_cast<std::uint8_t>(code);
  return load_element(type, &byte, 0).real();
}

int code_of(Type type, double value) {
  std::uint8_t byte = 0;
  store_element(type, &byte, 0, value);
  return byte;
}

TEST_CASE("fp8 has the OCP's limits and special values") {
  const double infinite = std::numeric_limits<double>::infinity();
  for (const auto& [code, value] :
       {std::pair(0x01, 0x1p-9), {0x07, 0x0.ep-6}, {0x08, 0x1p-6}, {0x38, 1}, {0x7e, 448}})
    CHECK(value_of(Type::e4m3, code) == value);
  for (const auto& [code, value] : {std::pair(0x01, 0x1p-16),
                                    {0x03, 0x0.cp-14},
                                    {0x04, 0x1p-14},
                                    {0x3c, 1},
                                    {0x7b, 57344},
                                    {0x7c, infinite},
                                    {0xfc, -infinite}})
    CHECK(value_of(Type::e5m2, code) == value);
  for (const int code : {0x7f, 0xff}) CHECK(std::isnan(value_of(Type::e4m3, code)));
  for (const int code : {0x7d, 0x7e, 0x7f, 0xfd}) CHECK(std::isnan(value_of(Type::e5m2, code)));

  CHECK(code_of(Type::e4m3, 464) == 0x7e);
  CHECK(code_of(Type::e5m2, 61439) == 0x7b);
  CHECK(code_of(Type::e5m2, -61440) == 0xfc);
  for (const double beyond : {464.5, infinite, std::nan("")})
    CHECK(std::isnan(round_to(Type::e4m3, beyond).real()));
}

TEST_CASE("each number of fp8 follows the OCP's formula, and ties go to the even one") {
  const auto [type, digits, bias, largest] =
      GENERATE(table<Type, int, int, int>({{Type::e4m3, 3, 7, 0x7e}, {Type::e5m2, 2, 15, 0x7b}}));
  for (int code = 0; code <= largest; ++code) {
    INFO(code);
    const int exponent = code >> digits;
    const double fraction = std::ldexp(code - (exponent << digits), -digits);
    const double value =
        exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
    CHECK(value_of(type, code) == value);
    CHECK(value_of(type, code + 128) == -value);
    CHECK(code_of(type, -value) == code + 128);
    if (code == largest) break;
    const double tie = (value + value_of(type, code + 1)) / 2;
    CHECK(code_of(type, std::nextafter(tie, 0)) == code);
    CHECK(code_of(type, tie) == code + code % 2);
    CHECK(code_of(type, std::nextafter(tie, 1e9)) == code + 1);
  }
}

/// The block's other bytes are 0. It comes second in its array.
void check_block(Type type, const std::map<int, int>& bytes, const std::map<int, float>& elements) {
  const Format format = format_of(type);
  std::vector<std::uint8_t> blocks(format.bytes(2L * format.block_length));
  for (const auto& [at, byte] : bytes) blocks.at(format.block_bytes + at) = byte;
  for (const auto& [i, value] : elements) {
    INFO(format.name << ", element " << i);
    CHECK(decode_element(type, blocks.data(), format.block_length + i) == value);
  }
}

// In f16, 0x3800 is 0.5, 0x4000 is 2 and 0xbc00 is -1.
TEST_CASE("blocks of 32 have their scale first, and low halves before high ones") {
  check_block(Type::q4_0, {{1, 0x38}, {2, 0xf1}, {17, 0x89}},
              {{0, -3.5}, {16, 3.5}, {15, 0.5}, {31, 0}, {1, -4}});
  check_block(Type::q8_0, {{1, 0xbc}, {2, 0x7f}, {3, 0x80}, {33, 0xfe}},
              {{0, -127}, {1, 128}, {31, 2}});
  check_block(Type::mxfp4, {{0, 128}, {1, 0xf1}, {2, 0x35}, {16, 0x6a}},
              {{0, 1}, {16, -12}, {1, 6}, {17, 3}, {15, -2}, {31, 8}});
  check_block(Type::mxfp4, {{0, 0}, {1, 0x21}}, {{0, 0x1p-128}, {16, 0x1p-127}});
}

TEST_CASE("q4_k and q5_k have a scale and a minimum for each 32 elements") {
  // Part 1 has the scale 3 and the minimum 10. Part 5 has 0x25 and 0x17, from three bytes.
  std::map<int, int> head{{1, 0x40}, {3, 0x38}, {5, 0x83}, {9, 0x4a}, {13, 0x75}};
  std::map<int, int> four = head;
  four.insert({{16 + 2, 0x71}, {16 + 64 + 31, 0x2f}});
  check_block(Type::q4_k, four, {{2, 0}, {32, -5}, {34, 2 * 3 * 7 - 5}, {191, 2 * 37 * 2 - 11.5}});
  head.insert({{48 + 2, 0x71}, {48 + 64 + 31, 0x2f}, {16 + 2, 0x20}, {16 + 31, 0x20}});
  check_block(Type::q5_k, head,
              {{34, 2 * 3 * 7 - 5}, {162, 2 * 37 * 16 - 11.5}, {191, 2 * 37 * 18 - 11.5}});
}

TEST_CASE("q6_k has a signed scale for each 16 elements, and its own last") {
  // Elements 131, 163, 195 and 227 share two bytes of low bits and one of high ones.
  check_block(Type::q6_k,
              {{209, 0x38},
               {64 + 3, 0x21},
               {96 + 3, 0x43},
               {160 + 3, 0b11'10'01'00},
               {192 + 8, 2},
               {192 + 10, 0xfe},
               {192 + 12, 4},
               {192 + 14, 6}},
              {{131, 1 - 32}, {163, 32 - 19}, {195, 2 * (34 - 32)}, {227, 3 * (52 - 32)}, {3, 0}});
}

}  // namespace
}  // namespace clgemm
