// The memory that a view touches: whether it lies inside its buffer, and whether it meets another.
#pragma once

#include "core/structure.hpp"

#include <optional>
#include <string>

namespace clgemm {

/// No count of elements, and no index, may pass this. It leaves room to count in bytes and to add
/// a few such numbers without overflow.
inline constexpr Index max_index = Index{1} << 56;

/// The lowest and the highest index of a layout that is not empty.
struct Reach {
  Index lowest, highest;
};

/// Nothing, if the extents or the indices pass max_index. The functions below need layouts that
/// have a reach.
std::optional<Reach> reach_of(const Layout& layout);

/// A plain layout from the lowest to the highest index of what is stored. Nothing, as above.
std::optional<Layout> hull_of(const Layout& layout, const Structure& structure);

/// A layout of `element_size`-byte elements whose index 0 is at byte `origin` of some memory.
struct Footprint {
  Layout layout;
  Index element_size;
  Index origin;
  Structure structure = {};
};

/// Whether some byte lies in both. It never guesses: for strides so tangled that it cannot soon
/// tell, it throws Status::overlap.
bool overlaps(const Footprint& first, const Footprint& second);

/// Whether two elements of the layout have one index.
bool overlaps_itself(const Layout& layout);

/// For messages: "64 x 32 with leading dimension 40 at offset 5".
std::string describe(const Layout& layout);

}  // namespace clgemm
