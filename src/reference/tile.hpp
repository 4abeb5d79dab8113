// Recomputes chosen rows of a product, a tile at a time, in memory that does not grow with it.
#pragma once

#include "reference/panel.hpp"

#include <functional>

namespace clgemm::reference {

struct Tile {
  Index entry = 0;
  Lines rows;
  Index first_col = 0, cols = 0;
  std::vector<Exact> elements;

  const Exact& at(Index i, Index j) const { return elements[i * cols + j]; }
};

/// Hands `visit` tiles that cover `rows` once, from several threads and in any order.
void recompute(const Problem& problem, const Rows& rows,
               const std::function<void(const Tile&)>& visit);

}  // namespace clgemm::reference
