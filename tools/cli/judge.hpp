// The verdict on a result that came in a file.
#pragma once

#include "cli/files.hpp"
#include "cli/product.hpp"
#include "diagnosis/examine.hpp"

namespace clgemm::cli {

struct Judgement {
  Product product;
  std::vector<std::string> assumptions;
  /// What the few digits of text files added to the bound.
  reference::Slack slack;
  /// That, for a typical element and relative to it.
  double blur = 0;
  diagnosis::Findings findings;
};

/// Takes the matrices of the files, among which are A, B and the result. Throws UsageError if they
/// have too few digits to tell right from wrong.
Judgement judge(ProductOptions options, Files& files);

}  // namespace clgemm::cli
