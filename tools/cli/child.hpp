// A child process that answers requests, and that may die or hang at any time.
#pragma once

#include "cli/print.hpp"
#include "cli/progress_bar.hpp"
#include "core/printable.hpp"
#include "platform/child_process.hpp"
#include "platform/signals.hpp"

#include <chrono>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

namespace clgemm::cli {

/// The budget is spent, or the user has had enough.
struct Stop {};

/// The time that children may take, with a progress bar. A signal ends the budget first, and the
/// process only once the budget is destroyed.
class Budget {
 public:
  explicit Budget(double seconds) : seconds_(seconds) {}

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

/// Why a request came to nothing.
struct Mishap : std::runtime_error {
  Mishap(std::string word, const std::string& detail)
      : std::runtime_error(detail), verdict(std::move(word)) {}

  std::string verdict;
};

inline constexpr double no_limit = std::numeric_limits<double>::infinity();

class Child {
 public:
  using Serve = std::function<Json(const Json&)>;

  /// `serve` runs in each new child. Children are forked, so this process must have no threads, and
  /// so must not have used OpenCL.
  Child(Serve serve, Budget& budget) : serve_(std::move(serve)), budget_(budget) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { end(); }

  /// Starts a child if there is none. Throws Stop, a Mishap if it dies or exceeds `seconds`, or the
  /// Failure that it met with.
  Json ask(const Json& request, double seconds = no_limit);

  /// Kills the child and all that it started. Returns how it ended.
  std::string end();

 private:
  Serve serve_;
  Budget& budget_;
  std::optional<platform::ChildProcess> process_;
};

}  // namespace clgemm::cli
