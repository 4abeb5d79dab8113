// A and B alike: each as lines along k, of which an element of C uses one.
#pragma once

#include "diagnosis/inquiry.hpp"

#include <array>

namespace clgemm::diagnosis {

struct Side {
  bool is_b;
  Input lines;  ///< With a row for each row of A, or column of B.

  const char* name() const { return is_b ? "B" : "A"; }
  Index line_of(const Position& at) const { return is_b ? at.col : at.row; }
};

inline std::array<Side, 2> sides_of(const Scene& scene) {
  return {{{false, scene.problem.a}, {true, scene.problem.b.transposed()}}};
}

/// What a kernel takes an element of a side for.
using Decoder = std::function<double(Index entry, Index line, Index p)>;

/// Predicts the result of a kernel that decodes one side in this way. It may have quantised the
/// other side too, if that loses far less than the errors are.
Test test_of(const Inquiry& inquiry, const Side& side, const Decoder& decode);

}  // namespace clgemm::diagnosis
