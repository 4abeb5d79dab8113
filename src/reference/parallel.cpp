#include "reference/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace clgemm::reference {

void parallel_for(Index count, const std::function<void(Index)>& task) {
  static const Index cores = std::thread::hardware_concurrency();
  thread_local bool is_worker = false;

  const Index threads = is_worker ? 1 : std::min(count, cores);
  if (threads <= 1) {
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }

  std::atomic<Index> next = 0;
  const auto caller = std::this_thread::get_id();
  const auto work = [&] {
    is_worker = std::this_thread::get_id() != caller;
    for (Index i = next++; i < count; i = next++) task(i);
  };
  // Where a thread cannot start, the caller does its part.
  std::vector<std::future<void>> workers(threads);
  for (auto& worker : workers)
    worker = std::async(std::launch::async | std::launch::deferred, work);
  for (auto& worker : workers) worker.get();
}

}  // namespace clgemm::reference
