// The tuner's side of the device. It lives in a child process, where a candidate may do its worst.
#pragma once

#include "cli/child.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"

namespace clgemm::cli {

/// What the lab does with a product and a plan, and what it answers.
enum class Task {
  open,              ///< The "device", and the library's "complaints" about the tuning file.
  explain,           ///< What the library would do, without the sources.
  load,              ///< Makes the data, unless it is there. All that follow need it.
  launch,            ///< Builds the plan, and starts it on a fresh C.
  finish,            ///< Waits for that.
  verify,            ///< What is wrong with the result, or "".
  verify_elsewhere,  ///< The same, for other shapes.
  diagnose,          ///< The "product" that was just found wrong, and the findings on its result.
  time,              ///< The seconds of one call, from a turn of calls back to back.
};

class Lab {
 public:
  /// Both lists of options must outlive it.
  Lab(const Options& options, const std::vector<ProductOptions>& products, Budget& budget);

  /// Throws Stop, a Mishap, or the Failure that the task met with.
  Json ask(Task task, std::size_t product, const std::string& plan = {}, double limit = no_limit);

  /// For when the device or the data may have come to harm.
  void start_afresh() { child_.end(); }

 private:
  Child child_;
};

}  // namespace clgemm::cli
