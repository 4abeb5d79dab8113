// How much error the few digits of text files can explain. docs/cli.md has the rules.
#pragma once

#include "cli/files.hpp"
#include "diagnosis/examine.hpp"

namespace clgemm::cli::check {

inline reference::Slack operator+(const reference::Slack& x, const reference::Slack& y) {
  return {x.of_size + y.of_size, x.of_result + y.of_result, x.absolute + y.absolute,
          x.arithmetic ? x.arithmetic : y.arithmetic};
}

inline bool any(const reference::Slack& slack) {
  return slack.of_size > 0 || slack.of_result > 0 || slack.absolute > 0;
}

/// The numbers of a text file may be the very ones that were multiplied, or those rounded for
/// printing. This has the slack of either reading, and tells which one the result supports.
class Printing {
 public:
  /// The matrices must still be in their files, among which are A, B and the result.
  Printing(const Files& files, const Product& product);

  /// If A, B and all short numbers are exact.
  reference::Slack as_written() const { return as_written_; }
  /// If they were rounded, and their errors add up, as in constant matrices.
  reference::Slack at_worst() const { return of_outputs_ + of_inputs_; }
  /// If the errors are of random sign, and grow as the root of k.
  reference::Slack at_random() const;

  /// Whether the findings under as_written() leave room for the other reading.
  bool may_be_rounded(const diagnosis::Findings& as_written) const;

  /// What `slack` comes to for a typical element, relative to it.
  double blur(const reference::Slack& slack) const;

  /// The files whose numbers count as exact under either reading, only because they are short.
  const std::vector<std::string>& typed() const { return typed_; }
  bool has_two_readings() const { return coarseness_ > 0; }

 private:
  void weigh_rounding(const Files& files, const Product& product);

  reference::Slack as_written_, of_outputs_, of_inputs_;
  std::vector<std::string> typed_;
  bool short_result_ = false;
  double k_ = 0;
  double coarseness_ = 0;      ///< How far rounding may move a typical number, relative to it.
  double typical_result_ = 0;  ///< The root mean square.
  double cancellation_ = 0;    ///< About |alpha||A||B| over |C|.
  Index nonzero_results_ = 0;
};

}  // namespace clgemm::cli::check
