// The verdict on a result that came in a file. Among the files are A, B and that result.
#pragma once

#include "cli/files.hpp"
#include "diagnosis/examine.hpp"

namespace clgemm::cli::check {

struct Judgement {
  Product product;
  std::vector<std::string> assumptions;  ///< What the options did not say, and why.
  reference::Slack slack;                ///< What the few digits of text files added to the bound.
  double blur = 0;                       ///< That, for a typical element and relative to it.
  diagnosis::Findings findings;
};

/// Takes the files' matrices. Throws UsageError if they have too few digits to tell right from
/// wrong.
Judgement judge(ProductOptions options, Files& files);

// arithmetic.cpp

/// Sets the types that the options leave open to the narrowest that the files show, since a right
/// result must pass. Returns the assumptions; throws UsageError if the types make no sense
/// together.
std::vector<std::string> deduce_types(ProductOptions& options, const Files& files);

/// Whether converting to `type` leaves each right value right, and each wrong one wrong.
bool keeps_its_range(const File& file, Type type);

}  // namespace clgemm::cli::check
