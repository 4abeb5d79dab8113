// Threads that outlive a loop, for work that is too short to start them for.
#pragma once

#include "core/types.hpp"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <functional>
#include <thread>
#include <vector>

namespace clgemm {

class Team {
 public:
  using Task = std::function<void(Index first, Index end)>;

  /// The caller counts as one of `size`. The others do without any thread that cannot start.
  explicit Team(int size) : size_(size), meeting_(size) {
    for (int helper = 1; helper < size; ++helper) {
      try {
        helpers_.emplace_back([this] {
          for (meeting_.arrive_and_wait(); task_ != nullptr; meeting_.arrive_and_wait()) work();
        });
      } catch (const std::exception&) {
        meeting_.arrive_and_drop();
      }
    }
  }

  ~Team() {
    task_ = nullptr;
    meeting_.arrive_and_wait();
  }

  /// Hands `task` runs that cover 0 to `count`, and returns when all are done.
  void share(Index count, const Task& task) {
    task_ = &task;
    count_ = count;
    next_ = 0;
    meeting_.arrive_and_wait();
    work();
  }

 private:
  void work() {
    const Index run = std::max<Index>(count_ / (8 * size_), 1);
    for (Index first = 0; (first = next_.fetch_add(run)) < count_;)
      (*task_)(first, std::min(first + run, count_));
    meeting_.arrive_and_wait();
  }

  Index size_, count_ = 0;
  const Task* task_ = nullptr;
  std::atomic<Index> next_ = 0;
  std::barrier<> meeting_;
  std::vector<std::jthread> helpers_;
};

}  // namespace clgemm
