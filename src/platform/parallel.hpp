// Loops on several of the host's cores.
#pragma once

#include <atomic>
#include <barrier>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace clgemm::platform {

/// Threads that outlive a loop, for work that is too short to start them for. A loop returns when
/// all of it is done, and passes on the first exception.
class Team {
 public:
  /// The caller counts as one of `size`. The others do without any thread that cannot start.
  explicit Team(int size);
  ~Team();

  /// Calls task(0) to task(count - 1) in any order.
  void for_each(std::int64_t count, const std::function<void(std::int64_t)>& task);
  /// For small items: hands `task` runs that cover 0 to `count`.
  void share(std::int64_t count,
             const std::function<void(std::int64_t first, std::int64_t end)>& task);

 private:
  void work();

  std::int64_t size_, count_ = 0;
  const std::function<void(std::int64_t)>* task_ = nullptr;
  std::atomic<std::int64_t> next_ = 0;
  std::atomic_flag has_failed_;
  std::exception_ptr failure_;
  std::barrier<> meeting_;
  std::vector<std::jthread> helpers_;
};

/// One loop of a team that has all cores. Inside another's, it runs on the calling thread.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task);

}  // namespace clgemm::platform
