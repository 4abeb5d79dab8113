// An output's elements, in the shapes that OpenCL can copy.
#pragma once

#include "compat/operand.hpp"

namespace clgemm::compat {

/// `count` runs of `length` elements, which start `pitch` apart.
struct Lines {
  Index first, length, count = 1, pitch = 0;
};

/// Exactly the elements of an output that lies in its buffer, and none of its gaps.
std::vector<Lines> lines_of(const Operand& output);

}  // namespace clgemm::compat
