// Recomputes a product, a tile at a time, in memory that does not grow with it.
#pragma once

#include "reference/panel.hpp"

namespace clgemm::reference {

class Tile {
 public:
  /// A tile has at most so many rows and columns.
  static constexpr Index side = 192;

  Tile(const Problem& problem, Index share);

  void compute(const Window& window);

  const Window& window() const { return window_; }
  /// One thread takes all the tiles of a share, in order. Shares do not depend on the threads.
  Index share() const { return share_; }
  Exact at(Index i, Index j) const;

 private:
  void add_products(Index depth);

  const Problem& problem_;
  Index share_;
  Window window_;
  Panel a_, b_, high_, low_;
  std::vector<Panel> addends_;
};

Index count_shares(const Problem& problem);

/// Hands `visit` tiles that cover the result once, from several threads.
void recompute(const Problem& problem, const std::function<void(double)>& progress,
               const std::function<void(const Tile&)>& visit);

}  // namespace clgemm::reference
