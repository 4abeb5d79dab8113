// NumPy broadcasts over any number of axes, and the library takes one.
#pragma once

#include "view.hpp"

#include <span>

namespace clgemm::python {

/// The fewest calls, each a strided batch, that cover the broadcast batch of some views.
class Batches {
 public:
  /// Throws if one call might write what another uses, or a later one leaves its buffer. The
  /// library, given one at a time, would see that too late or never.
  explicit Batches(std::span<const View> views);

  Index calls() const { return calls_; }
  clgemm_matrix matrix(Index call, std::size_t view) const;

 private:
  struct SharedAxis {
    Index extent;
    std::vector<Index> strides;  ///< One for each view.
  };

  void merge_axes();
  void check_apart() const;

  std::span<const View> views_;
  std::vector<SharedAxis> axes_;  ///< The library takes the last.
  Index calls_ = 1;
};

}  // namespace clgemm::python
