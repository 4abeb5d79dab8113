// Threads and forks, for a guest in another's process. This needs no C++ runtime.
#pragma once

namespace clgemm::platform {

/// Unlike the guard of a static variable, it recovers from a fork in another thread.
class Once {
 public:
  /// The first caller runs the function, and the others wait for it.
  void call(void (*function)());

 private:
  int state_ = 0;
};

/// While one lives, a request to cancel this thread waits.
class DeferredCancellation {
 public:
  DeferredCancellation();
  DeferredCancellation(const DeferredCancellation&) = delete;
  ~DeferredCancellation();

 private:
  int before_ = 0;
};

/// From now on, each forked child starts by calling the function. Returns false if it cannot.
bool call_in_forked_children(void (*function)()) noexcept;

struct Cores {
  int online;
  int allowed;  ///< Those on which this thread may run.
};
Cores count_cores();

}  // namespace clgemm::platform
