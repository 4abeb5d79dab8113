// Seeded numbers that any thread can draw.
#pragma once

#include "core/types.hpp"

namespace clgemm::reference {

/// Number `position` of SplitMix64's sequence, in [-1, 1). Unlike the standard engines, it can
/// start anywhere, so the data does not depend on the number of threads.
inline double uniform(std::uint64_t seed, Index position) {
  std::uint64_t bits = seed + static_cast<std::uint64_t>(position) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-52 - 1;
}

}  // namespace clgemm::reference
