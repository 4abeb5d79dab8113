// How wide the integers of a BLAS are. Its names do not tell: builds for ILP64 often keep them.
#pragma once

#include "host/system.hpp"

#include <cstring>

namespace clgemm::host {

enum class Width { unknown, narrow, wide };

/// An integer of Fortran's.
inline Index read(Width width, const void* address) {
  const auto load = [&](auto value) -> Index {
    std::memcpy(&value, address, sizeof value);
    return value;
  };
  return width == Width::wide ? load(std::int64_t{}) : load(std::int32_t{});
}

/// One of CBLAS's. If it is narrow, the upper half may hold anything.
inline Index read(Width width, Word passed) {
  return width == Width::wide ? passed : static_cast<std::int32_t>(passed);
}

/// Asks the function itself, by one tiny call that is legal in both widths.
Width width_of(void* function, Symbol symbol);

}  // namespace clgemm::host
