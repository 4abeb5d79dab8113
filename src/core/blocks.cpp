#include "core/blocks.hpp"

#include "core/host_matrix.hpp"

#include <algorithm>
#include <cstring>
#include <span>

// The bytes of a block. d and dmin are f16.
//
//   q4_0   d, 16 of codes. Their low halves are the first 16 elements
//   q8_0   d, 32 signed codes
//   mxfp4  an exponent, and codes as in q4_0
//   q4_k   d, dmin, 12 with a 6-bit scale and minimum for each 32 elements, and 128 of codes. Each
//   32
//          of those hold 64 elements, the first 32 in their low halves
//   q5_k   the same, with 32 before the codes: bit j of byte i is the fifth of element 32 j + i
//   q6_k   128 with four bits of each code, 64 with two more, a signed scale for each 16 elements,
//   d
namespace clgemm {
namespace {

constexpr int k_scales = 4, k_codes = 16, q6_high = 128, q6_scales = 192, q6_d = 208;

/// Twice the values of E2M1, as the scale is half of what its exponent says.
constexpr std::array<int, 16> fp4_values{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

void put_k_scales(std::span<std::uint8_t> packed, int part, int scale, int minimum) {
  if (part < 4) {
    packed[part] = scale, packed[part + 4] = minimum;
  } else {
    packed[part + 4] = scale % 16 + minimum % 16 * 16;
    packed[part - 4] += scale / 16 * 64, packed[part] += minimum / 16 * 64;
  }
}

std::uint64_t next_bits(std::uint64_t& seed) {
  std::uint64_t bits = seed += 0x9e3779b97f4a7c15;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
  return bits;
}

}  // namespace

BlockElement parse_element(Type type, const std::byte* block, int i) {
  const auto bits = [&](int byte, int first, int count) {
    return std::to_integer<int>(block[byte]) >> first & ((1 << count) - 1);
  };
  const auto half = [&](int byte) {
    return static_cast<float>(load_element(Type::f16, block + byte, 0).real());
  };
  const auto signed_byte = [&](int byte) { return bits(byte, 0, 7) - 128 * bits(byte, 7, 1); };
  switch (type) {
    case Type::q4_0: return {half(0), 0, bits(2 + i % 16, i / 16 * 4, 4), 8};
    case Type::q8_0: return {half(0), 0, signed_byte(2 + i), 0};
    case Type::mxfp4:
      return {std::ldexp(1.0F, bits(0, 0, 8) - 128), 0, fp4_values[bits(1 + i % 16, i / 16 * 4, 4)],
              0};
    case Type::q6_k: {
      const int side = i / 128, quarter = i % 128 / 32;
      const int code = bits(64 * side + i % 64, quarter / 2 * 4, 4) +
                       16 * bits(q6_high + 32 * side + i % 32, 2 * quarter, 2);
      return {half(q6_d) * static_cast<float>(signed_byte(q6_scales + i / 16)), 0, code, 32};
    }
    default: {
      const int part = i / 32, fifths = type == Type::q5_k ? 32 : 0;
      const auto six_bits = [&](int which) {
        const int at = k_scales + 4 * which + part % 4;
        return static_cast<float>(part < 4 ? bits(at, 0, 6)
                                           : bits(k_scales + 4 + part, 4 * which, 4) +
                                                 16 * bits(at, 6, 2));
      };
      const int code = bits(k_codes + fifths + part / 2 * 32 + i % 32, part % 2 * 4, 4) +
                       (fifths > 0 ? 16 * bits(k_codes + i % 32, part, 1) : 0);
      return {half(0) * six_bits(0), half(2) * six_bits(1), code, 0};
    }
  }
}

float decode_element(Type type, const void* blocks, Index index) {
  const Format format = format_of(type);
  const std::byte* block =
      static_cast<const std::byte*>(blocks) + index / format.block_length * format.block_bytes;
  return parse_element(type, block, static_cast<int>(index % format.block_length)).value();
}

void draw_block(Type type, std::byte* block, std::uint64_t seed) {
  const auto below = [&](int limit) { return static_cast<int>((next_bits(seed) >> 32) % limit); };
  const std::span bytes(reinterpret_cast<std::uint8_t*>(block), size_of(type));
  for (std::size_t at = 0; at < bytes.size(); at += 4) {
    const auto bits = static_cast<std::uint32_t>(next_bits(seed) >> 32);
    std::memcpy(&bytes[std::min(at, bytes.size() - 4)], &bits, 4);
  }
  const double largest = 0.5 + below(1024) / 1024.0, sign = 1 - 2 * below(2);
  const auto put_half = [&](int byte, double value) {
    store_element(Type::f16, block + byte, 0, value);
  };
  if (type == Type::mxfp4) {
    bytes[0] = 123 + below(3);
  } else if (type == Type::q6_k) {
    put_half(q6_d, sign * largest / (32 * 128));
  } else if (type == Type::q4_k || type == Type::q5_k) {
    put_half(0, 2 * largest / (63 * (type == Type::q4_k ? 15 : 31))), put_half(2, largest / 63);
    for (int part = 0; part < 8; ++part) {
      const int scale = 32 + below(32);
      put_k_scales(bytes.subspan(k_scales), part, scale, 32 + below(32));
    }
  } else {
    put_half(0, sign * largest / (type == Type::q4_0 ? 8 : 128));
  }
}

void draw_exact_block(Type type, std::byte* block, std::uint64_t seed) {
  const auto below = [&](int limit) { return static_cast<int>((next_bits(seed) >> 32) % limit); };
  const std::span bytes(reinterpret_cast<std::uint8_t*>(block), size_of(type));
  std::ranges::generate(bytes, [&] { return below(256); });
  const double d = std::array{0x1p-6, -0x1p-6, 0x1p-5}.at(below(3));
  const auto put_half = [&](int byte, double value) {
    store_element(Type::f16, block + byte, 0, value);
  };
  if (type == Type::mxfp4) {
    bytes[0] = 124 + below(3);
  } else if (type == Type::q6_k) {
    for (std::uint8_t& scale : bytes.subspan(q6_scales, 16)) {
      const int digits = below(15) - 7;
      scale = digits * (1 << below(5));
    }
    put_half(q6_d, d);
  } else if (type == Type::q4_k || type == Type::q5_k) {
    put_half(0, d), put_half(2, 2 * d);
    for (int part = 0; part < 8; ++part) {
      const int shift = below(4), scale = below(8) << shift;
      put_k_scales(bytes.subspan(k_scales), part, scale, below(8) << shift);
    }
  } else {
    put_half(0, type == Type::q4_0 ? 8 * d : d);
  }
}

}  // namespace clgemm
