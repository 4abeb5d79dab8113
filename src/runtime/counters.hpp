// Counters, at which the work-groups of one launch can meet: 32-bit words of the scratch that are 0
// when a kernel starts, and that it must leave at 0. So they are filled once, not for each call.
#pragma once

#include "core/arithmetic.hpp"

namespace clgemm::runtime {

inline constexpr Index most_counters = 4096, counter_bytes = 4 * most_counters;
inline constexpr Index counter_alignment = 128;

/// The scratch that holds so many bytes, and the counters after them.
inline Index with_counters(Index bytes) {
  return round_up(bytes, counter_alignment) + counter_bytes;
}

}  // namespace clgemm::runtime
