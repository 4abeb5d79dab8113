#include "core/host_matrix.hpp"

#include "core/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace clgemm {
namespace {

/// An IEEE-style format: a sign, an exponent and `fraction_bits`. Without infinities, its last
/// exponent has numbers like the others, and NaN in place of the largest.
template <class Bits, int fraction_bits, bool has_infinity = true>
struct ShortFloat {
  static constexpr int sign = 1 << (8 * sizeof(Bits) - 1);
  static constexpr int one = 1 << fraction_bits;
  static constexpr int bias = sign / one / 2 - 1;
  static constexpr int beyond = sign - (has_infinity ? one : 1);  ///< The first that is no number.

  static std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

  static double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }

  static double decode(Bits bits) {
    const int magnitude = bits & (sign - 1);
    if (magnitude >= beyond + has_infinity) return std::numeric_limits<double>::quiet_NaN();
    const int exponent = std::max(magnitude / one, 1);
    const double value = magnitude == beyond ? std::numeric_limits<double>::infinity()
                                             : (magnitude - (exponent - 1) * one) *
                                                   power_of_two(exponent - bias - fraction_bits);
    return bits == magnitude ? value : -value;
  }

  // Straight from f64: a detour through f32 would round twice.
  static Bits encode(double value) {
    if (std::isnan(value)) return beyond + (has_infinity ? one / 2 : 0);
    const double magnitude = std::min(std::abs(value), power_of_two(bias + 2));
    const int exponent = std::max(static_cast<int>(bits_of(magnitude) >> 52) - 1023, 1 - bias);
    // The sum's last bit is worth one step, so the addition does the rounding.
    const double shift = power_of_two(exponent - fraction_bits + 52);
    const auto steps = static_cast<int>(bits_of(magnitude + shift) - bits_of(shift));
    return static_cast<Bits>(sign * static_cast<int>(bits_of(value) >> 63) +
                             std::min((exponent + bias - 1) * one + steps, beyond));
  }
};

using F16 = ShortFloat<std::uint16_t, 10>;
using BF16 = ShortFloat<std::uint16_t, 7>;
using E4M3 = ShortFloat<std::uint8_t, 3, false>;
using E5M2 = ShortFloat<std::uint8_t, 2>;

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
    case Type::e4m3: return E4M3::decode(read<std::uint8_t>(data, index));
    case Type::e5m2: return E5M2::decode(read<std::uint8_t>(data, index));
    default: return has_blocks(type) ? decode_element(type, data, index) : 0;
  }
}

void store_element(Type type, void* data, Index index, Scalar value) {
  const std::array parts{value.real(), value.imag()};
  store_reals(type, static_cast<std::byte*>(data) + index * size_of(type),
              std::span(parts).first(parts_of(type)));
}

void store_reals(Type type, void* data, std::span<const double> values) {
  const auto store = [=](auto convert) {
    for (Index i = 0; i < std::ssize(values); ++i) write(data, i, convert(values[i]));
  };
  switch (type) {
    case Type::f32:
    case Type::c32: return store([](double x) { return static_cast<float>(x); });
    case Type::f64:
    case Type::c64: return store([](double x) { return x; });
    case Type::f16: return store([](double x) { return F16::encode(x); });
    case Type::bf16: return store([](double x) { return BF16::encode(x); });
    case Type::i8: return store(wrapped<std::int8_t>);
    case Type::i32: return store(wrapped<std::int32_t>);
    case Type::e4m3: return store([](double x) { return E4M3::encode(x); });
    case Type::e5m2: return store([](double x) { return E5M2::encode(x); });
    default: throw Error(Status::internal_error, "an element of a block cannot be stored");
  }
}

void fill_elements(Type type, void* data, Index count, Scalar value) {
  if (count == 0) return;
  store_element(type, data, 0, value);
  const Index bytes = count * size_of(type);
  for (Index done = size_of(type); done < bytes; done *= 2)
    std::memcpy(static_cast<std::byte*>(data) + done, data, std::min(done, bytes - done));
}

Scalar round_to(Type type, Scalar value) {
  std::array<std::byte, sizeof(Scalar)> element{};
  store_element(type, element.data(), 0, value);
  return load_element(type, element.data(), 0);
}

}  // namespace clgemm
