// Signals that end clgemm-cli leave nothing behind. The library itself handles none.
#pragma once

namespace clgemm::cli {

/// For the main thread, before all else. A signal that is ignored, as under nohup, stays so.
void handle_signals();

/// For a child process, which has nothing of its own to clear away.
void stop_handling_signals();

/// While one lives, a signal that would end the process is only noted. Whoever waits must look at
/// it often, and unwind. The signal takes effect in the destructor.
class Reprieve {
 public:
  Reprieve();
  Reprieve(const Reprieve&) = delete;
  ~Reprieve();

  static bool is_signalled();
  /// From now on, Ctrl-C and SIGTERM are noted and never take effect.
  static void pardon_interrupts();
};

}  // namespace clgemm::cli
