// Images in PNG, with indexed colours and no compression.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace clgemm::cli {

/// Rows of indices into a palette.
using Image = std::vector<std::string>;

/// The image must not be empty. A colour is 0xRRGGBB.
std::string encode_png(const Image& image, std::span<const std::uint32_t> palette);

}  // namespace clgemm::cli
