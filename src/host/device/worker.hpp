// A thread of our own for the driver, which must not depend on the caller's: that may have a small
// stack, floating-point traps, or a cancellation pending.
#pragma once

#include "platform/threads.hpp"

#include <cfenv>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace clgemm::host::device {

/// It must never be destroyed.
class Worker {
 public:
  Worker() {
    std::thread([this] { serve(); }).detach();
  }

  /// Returns when `job`, which must not throw, is done. Callers take turns.
  void run(const std::function<void()>& job) {
    const platform::DeferredCancellation deferred;
    const std::scoped_lock turn(callers_);
    std::unique_lock lock(mutex_);
    job_ = &job;
    changed_.notify_all();
    changed_.wait(lock, [&] { return job_ == nullptr; });
  }

 private:
  [[noreturn]] void serve() {
    std::fesetenv(FE_DFL_ENV);
    for (std::unique_lock lock(mutex_);;) {
      changed_.wait(lock, [&] { return job_ != nullptr; });
      (*job_)();
      job_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex callers_, mutex_;
  std::condition_variable changed_;
  const std::function<void()>* job_ = nullptr;
};

}  // namespace clgemm::host::device
