// The program's handlers as they are now, to be put back later. PoCL and LLVM take over a dozen
// signals as they start, and would swallow the program's.
#pragma once

#include <array>
#include <csignal>

namespace clgemm::host {

class SignalHandlers {
 public:
  SignalHandlers() {
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &saved_[signal]);
  }

  void restore() const {
    const SignalHandlers now;
    for (int signal = 1; signal < NSIG; ++signal) {
      if (now.saved_[signal].sa_handler != saved_[signal].sa_handler)
        sigaction(signal, &saved_[signal], nullptr);
    }
  }

 private:
  std::array<struct sigaction, NSIG> saved_{};
};

}  // namespace clgemm::host
