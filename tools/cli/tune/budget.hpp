// The time that tuning may take, and the progress bar that shows it.
#pragma once

#include "cli/progress_bar.hpp"

#include <chrono>
#include <string>

namespace clgemm::cli {

/// The budget is spent, or the user has had enough.
struct Stop {};

/// From its creation on, Ctrl-C and SIGTERM end the budget and not the process.
class Budget {
 public:
  explicit Budget(double seconds);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  double spent() const;
  double left() const { return seconds_ - spent(); }
  static bool interrupted();

  /// Shows the progress on standard error, or throws Stop. Whoever waits calls it often.
  void check_in();

  /// What the bar says is going on.
  void set_label(std::string label) { label_ = std::move(label); }
  /// Makes way for other output, until the next check_in().
  void hide_bar();

 private:
  const double seconds_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ProgressBar bar_;
  std::string label_;
  double next_showing_ = 0;
};

}  // namespace clgemm::cli
