// The time that child processes may take, and the progress bar that shows it.
#pragma once

#include "cli/progress_bar.hpp"
#include "core/printable.hpp"
#include "platform/signals.hpp"

#include <chrono>
#include <string>

namespace clgemm::cli {

/// The budget is spent, or the user has had enough.
struct Stop {};

/// A signal ends the budget first, and the process only once the budget is destroyed.
class Budget {
 public:
  explicit Budget(double seconds) : seconds_(seconds) {}
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  double spent() const;
  double left() const { return seconds_ - spent(); }

  /// Shows the progress on standard error, or throws Stop. Whoever waits calls it often.
  void check_in();

  /// What the bar says is going on.
  void set_label(std::string_view label) { label_ = printable(label); }
  /// Makes way for other output, until the next check_in().
  void hide_bar();

 private:
  const platform::DeferredSignals deferred_signals_;
  const double seconds_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ProgressBar bar_;
  std::string label_;
  double next_showing_ = 0;
};

}  // namespace clgemm::cli
