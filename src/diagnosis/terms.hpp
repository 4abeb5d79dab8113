// The terms of a sum over k: how kernels divide them, and how often a faulty one used each.
#pragma once

#include "diagnosis/inquiry.hpp"

#include <array>

namespace clgemm::diagnosis {

/// The lengths along k that kernels' tiles usually have, the likeliest first.
inline constexpr std::array<Index, 12> usual_tiles{16, 32, 64, 8, 128, 4, 256, 48, 96, 24, 192, 12};

/// Where each part of a split k begins, and at the end k.
using Cuts = std::vector<Index>;

/// Parts of this length, and what remains.
Cuts cuts_every(Index length, Index k);

/// The usual ways to share k out among 2 to `most` parts, those with few parts first.
std::vector<Cuts> even_splits(Index k, Index most);

/// Predicts the result of a kernel that sums these terms.
Test test_of(const Scene& scene, Stretches terms);

/// That a kernel summed these terms: a short sum, unless some come twice.
Hypothesis hypothesis_of_terms(const Scene& scene, Stretches terms);

}  // namespace clgemm::diagnosis
