// Finds a run of terms, or a run within each tile of k, that a sum has too often or too seldom.
#pragma once

#include "diagnosis/shortlist.hpp"

namespace clgemm::diagnosis {

/// How often a sum has the terms inside a window, and those outside it.
struct Uses {
  int inside, outside;
};

/// The terms p with first <= p % period < end.
struct Window {
  Index period, first, end;
  Uses uses;

  /// All that a sum over `k` terms then has.
  Stretches terms(Index k) const;
};

/// Tries the windows with each of these uses, until the cause is settled.
void search_windows(Inquiry& inquiry, Anchors anchors, CauseId id, const std::vector<Uses>& uses,
                    const std::function<Hypothesis(const Window&)>& hypothesis_of);

}  // namespace clgemm::diagnosis
