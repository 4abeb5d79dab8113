#include "core/host_matrix.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace clgemm {
namespace {

/// A 16-bit IEEE-style format: a sign, an exponent and `fraction_bits`.
template <int fraction_bits>
struct ShortFloat {
  static constexpr int bias = (1 << (14 - fraction_bits)) - 1;
  static constexpr int one = 1 << fraction_bits;
  static constexpr int infinity = 0x8000 - one;

  static double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }

  static double decode(std::uint16_t bits) {
    const int magnitude = bits & 0x7fff;
    if (magnitude > infinity) return std::numeric_limits<double>::quiet_NaN();
    const int exponent = std::max(magnitude / one, 1);
    const double value = magnitude == infinity ? std::numeric_limits<double>::infinity()
                                               : (magnitude - (exponent - 1) * one) *
                                                     power_of_two(exponent - bias - fraction_bits);
    return bits == magnitude ? value : -value;
  }

  // Straight from f64: a detour through f32 would round twice.
  static std::uint16_t encode(double value) {
    if (std::isnan(value)) return infinity + one / 2;
    const double magnitude = std::min(std::abs(value), power_of_two(bias + 1));
    const int exponent = std::ilogb(std::max(magnitude, power_of_two(1 - bias)));
    const long steps = std::lrint(magnitude * power_of_two(fraction_bits - exponent));
    const int base = (std::signbit(value) ? 0x8000 : 0) + (exponent + bias - 1) * one;
    return static_cast<std::uint16_t>(base + steps);
  }
};

using F16 = ShortFloat<10>;
using BF16 = ShortFloat<7>;

/// No byte of it is 0, and it is unlikely as a result.
constexpr std::int32_t integer_nan = 0x5a5a5a5b;

template <class Integer>
Integer wrapped(double value) {
  if (!std::isfinite(value)) return static_cast<Integer>(integer_nan);
  return static_cast<Integer>(
      std::llrint(std::abs(value) < 0x1p62 ? value : std::fmod(value, 0x1p32)));
}

template <class T>
T read(const void* data, Index index) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(data) + index * Index{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void write(void* data, Index index, T value) {
  std::memcpy(static_cast<std::byte*>(data) + index * Index{sizeof(T)}, &value, sizeof(T));
}

}  // namespace

Scalar load_element(Type type, const void* data, Index index) {
  switch (type) {
    case Type::f32: return read<float>(data, index);
    case Type::f64: return read<double>(data, index);
    case Type::c32: return read<std::complex<float>>(data, index);
    case Type::c64: return read<Scalar>(data, index);
    case Type::f16: return F16::decode(read<std::uint16_t>(data, index));
    case Type::bf16: return BF16::decode(read<std::uint16_t>(data, index));
    case Type::i8: return read<std::int8_t>(data, index);
    case Type::i32: return read<std::int32_t>(data, index);
  }
  return {};
}

void store_element(Type type, void* data, Index index, Scalar value) {
  switch (type) {
    case Type::f32: return write(data, index, static_cast<float>(value.real()));
    case Type::f64: return write(data, index, value.real());
    case Type::c32: return write(data, index, static_cast<std::complex<float>>(value));
    case Type::c64: return write(data, index, value);
    case Type::f16: return write(data, index, F16::encode(value.real()));
    case Type::bf16: return write(data, index, BF16::encode(value.real()));
    case Type::i8: return write(data, index, wrapped<std::int8_t>(value.real()));
    case Type::i32: return write(data, index, wrapped<std::int32_t>(value.real()));
  }
}

Scalar round_to(Type type, Scalar value) {
  std::array<std::byte, sizeof(Scalar)> element{};
  store_element(type, element.data(), 0, value);
  return load_element(type, element.data(), 0);
}

void HostMatrix::fill(Scalar value) {
  if (bytes.empty()) return;
  store_element(type, bytes.data(), 0, value);
  for (std::size_t done = size_of(type); done < bytes.size(); done *= 2)
    std::memcpy(bytes.data() + done, bytes.data(), std::min(done, bytes.size() - done));
}

}  // namespace clgemm
