// Rounding of sizes.
#pragma once

#include "core/types.hpp"

namespace clgemm {

constexpr Index ceil_div(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }
constexpr Index round_down(Index value, Index step) { return value / step * step; }

}  // namespace clgemm
