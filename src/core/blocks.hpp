// GGUF's formats, whose elements come in blocks with scales of their own.
#pragma once

#include "core/types.hpp"

#include <cstddef>

namespace clgemm {

/// An element stands for scale * (code - zero) - least. MXFP4's code is first looked up.
struct BlockElement {
  float scale, least;
  int code, zero;

  /// The product is exact, so it does not matter whether the compiler fuses the two.
  float value() const { return scale * static_cast<float>(code - zero) - least; }
};

/// Element `i` of one block.
BlockElement parse_element(Type type, const std::byte* block, int i);

/// Element `index` of an array of blocks, to the bit as GGUF defines it.
float decode_element(Type type, const void* blocks, Index index);

/// Random codes, under scales that vary as a quantiser's do. The values are mostly within -1 and 1.
void draw_block(Type type, std::byte* block, std::uint64_t seed);

/// Random codes, under scales that keep each value exact in bf16, a multiple of 1/64, and below
/// 128.
void draw_exact_block(Type type, std::byte* block, std::uint64_t seed);

}  // namespace clgemm
