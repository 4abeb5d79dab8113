// How much error the few digits of text files can explain.
#pragma once

#include "cli/files.hpp"
#include "cli/product.hpp"
#include "reference/verify.hpp"

namespace clgemm::cli {

inline reference::Slack operator+(const reference::Slack& x, const reference::Slack& y) {
  return {x.of_size + y.of_size, x.of_result + y.of_result, x.absolute + y.absolute};
}

inline bool any(const reference::Slack& slack) {
  return slack.of_size > 0 || slack.of_result > 0 || slack.absolute > 0;
}

reference::Slack slack_of_result(const File& result);

/// Of A and B, which are still in their files.
reference::Slack slack_of_inputs(const File& a, const File& b, const Product& product);

/// Of the initial C or the bias, which `factor` scales.
reference::Slack slack_of_addend(const File& addend, Scalar factor);

/// What the files' values say of their digits.
struct Printing {
  Printing() = default;
  Printing(const File& a, const File& b, const File& result);

  /// Whether A and B were typed or generated as they stand, and not rounded for printing. `exact`
  /// is the verdict on the result if they were.
  bool inputs_are_as_written(const reference::Verdict& exact) const;

  double typical_result = 0;  ///< The root mean square.
  double typical_terms = 0;   ///< About what |A||B| comes to.
  double coarseness = 0;      ///< How far a typical input may have moved, relative to it.
  Index nonzero_results = 0;
};

}  // namespace clgemm::cli
