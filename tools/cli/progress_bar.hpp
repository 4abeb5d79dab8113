// How far a long command has come, on standard error.
#pragma once

#include <functional>
#include <string>

namespace clgemm::cli {

/// On a terminal it is redrawn in place, and wiped at the end. Elsewhere each showing is a line.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { hide(); }

  bool on_terminal() const { return on_terminal_; }
  /// `done` is from 0 to 1.
  void show(double done, const std::string& label);
  void hide();

 private:
  bool on_terminal_, is_shown_ = false;
};

/// Shows the share that it is given, once a step that starts now has taken a second. Off a
/// terminal, it writes a line every ten.
std::function<void(double)> bar_if_slow(std::string label);

}  // namespace clgemm::cli
