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

/// Predicts the result of a kernel that decodes one side in this way.
inline Test test_of(const Scene& scene, const Side& side, const Decoder& decode) {
  return [=, &scene](const Probe& probe) {
    const Index entry = scene.entry_of_inputs(probe.at), line = side.line_of(probe.at);
    const Feed decoded = [&](Piece piece, Index first) {
      for (Scalar& value : piece) value = decode(entry, line, first++);
    };
    const Feed other = side.is_b ? scene.feed_of_a(probe.at) : scene.feed_of_b(probe.at);
    return scene.compare(probe, scene.dot(decoded, other, scene.all_terms()));
  };
}

}  // namespace clgemm::diagnosis
