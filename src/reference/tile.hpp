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

  /// Its entry is that of the inputs, and may be `no_group`.
  const Window& window() const { return window_; }
  /// One thread takes all the tiles of a share, in order. Shares do not depend on the threads.
  Index share() const { return share_; }
  Exact at(Index i, Index j) const;

 private:
  void add_products(Index depth);

  const Problem& problem_;
  Index share_;
  Window window_;
  Panel a_, b_, high_, low_, gate_, residual_;
  std::vector<Panel> addends_;
};

inline constexpr Index most_shares = 256;

/// Hands `visit` tiles that cover once where these rows and columns cross, from several threads.
void recompute(const Problem& problem, Lines rows, Lines cols,
               const std::function<void(double)>& progress,
               const std::function<void(const Tile&)>& visit);

}  // namespace clgemm::reference
