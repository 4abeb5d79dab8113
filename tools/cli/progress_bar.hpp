// How far a long command has come, on standard error.
#pragma once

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

}  // namespace clgemm::cli
