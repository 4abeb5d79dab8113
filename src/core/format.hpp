// The ways in which numbers are stored: one row of one table for each.
#pragma once

#include <clgemm/types.hpp>

#include <array>
#include <cstdint>
#include <string_view>

namespace clgemm {

/// Extents, strides and offsets, counted in elements.
using Index = std::int64_t;

struct Format {
  Type type;  ///< What the public interface calls it.
  std::string_view name;
  int block_length;  ///< The elements along k that are stored together; 1 for a plain type.
  int block_bytes;
  Type part;         ///< How each of an element's real numbers is stored.
  Type computes_as;  ///< The type in which its products are summed.

  /// Of so many elements, in whole blocks.
  constexpr Index bytes(Index elements) const {
    return (elements + block_length - 1) / block_length * block_bytes;
  }
};

/// In the order of the types' numbers.
inline constexpr std::array formats{
    Format{Type::f32, "f32", 1, 4, Type::f32, Type::f32},
    Format{Type::f64, "f64", 1, 8, Type::f64, Type::f64},
    Format{Type::c32, "c32", 1, 8, Type::f32, Type::c32},
    Format{Type::c64, "c64", 1, 16, Type::f64, Type::c64},
    Format{Type::f16, "f16", 1, 2, Type::f16, Type::f32},
    Format{Type::bf16, "bf16", 1, 2, Type::bf16, Type::f32},
    Format{Type::i8, "i8", 1, 1, Type::i8, Type::i32},
    Format{Type::i32, "i32", 1, 4, Type::i32, Type::i32},
    Format{Type::e4m3, "e4m3", 1, 1, Type::e4m3, Type::f32},
    Format{Type::e5m2, "e5m2", 1, 1, Type::e5m2, Type::f32},
    Format{Type::q4_0, "q4_0", 32, 18, Type::q4_0, Type::f32},
    Format{Type::q8_0, "q8_0", 32, 34, Type::q8_0, Type::f32},
    Format{Type::q4_k, "q4_k", 256, 144, Type::q4_k, Type::f32},
    Format{Type::q5_k, "q5_k", 256, 176, Type::q5_k, Type::f32},
    Format{Type::q6_k, "q6_k", 256, 210, Type::q6_k, Type::f32},
    Format{Type::mxfp4, "mxfp4", 32, 17, Type::mxfp4, Type::f32},
};

/// A caller's number may be no type at all, and must get as far as its error message.
constexpr Format format_of(Type type) {
  const auto row = static_cast<std::size_t>(type) - static_cast<std::size_t>(formats[0].type);
  return row < formats.size() ? formats[row] : Format{type, "unknown", 1, 4, type, type};
}

static_assert(format_of(formats.back().type).name == formats.back().name);

}  // namespace clgemm
