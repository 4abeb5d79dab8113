// Signals that end a program leave nothing behind. The library itself handles none.
#pragma once

#include "platform/function_ref.hpp"

namespace clgemm::platform {

/// For the main thread, before all else. A signal that is ignored, as under nohup, stays so.
void handle_signals();

/// For a child process, which has nothing of its own to clear away.
void stop_handling_signals();

/// While one lives, a signal that would end the process is only noted. Whoever waits must ask
/// was_signalled() often, and unwind. The signal takes effect in the destructor.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  ~DeferredSignals();
};

/// From now on, Ctrl-C and a request to terminate are noted and never take effect.
void survive_interrupts();

bool was_signalled();

/// Runs `work`. If that returns true, the handlers of all signals are put back as they were before.
void restore_handlers_after(FunctionRef<bool()> work);

}  // namespace clgemm::platform
