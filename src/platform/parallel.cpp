#include "platform/parallel.hpp"

#include <algorithm>
#include <utility>

namespace clgemm::platform {
namespace {

thread_local bool is_in_loop = false;

}  // namespace

Team::Team(int size) : size_(size), meeting_(size) {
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

Team::~Team() {
  task_ = nullptr;
  meeting_.arrive_and_wait();
}

void Team::for_each(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  task_ = &task;
  count_ = count;
  next_ = 0;
  has_failed_.clear();
  meeting_.arrive_and_wait();
  work();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::share(std::int64_t count, const std::function<void(std::int64_t, std::int64_t)>& task) {
  const std::int64_t run = std::max<std::int64_t>(count / (8 * size_), 1);
  for_each((count + run - 1) / run,
           [&](std::int64_t i) { task(i * run, std::min((i + 1) * run, count)); });
}

void Team::work() {
  const bool was_in_loop = std::exchange(is_in_loop, true);
  try {
    for (std::int64_t i = next_++; i < count_; i = next_++) (*task_)(i);
  } catch (...) {
    if (!has_failed_.test_and_set()) failure_ = std::current_exception();
  }
  is_in_loop = was_in_loop;
  meeting_.arrive_and_wait();
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  static const std::int64_t cores = std::thread::hardware_concurrency();
  const std::int64_t threads = is_in_loop ? 1 : std::min(count, cores);
  if (threads > 1) return Team(static_cast<int>(threads)).for_each(count, task);
  for (std::int64_t i = 0; i < count; ++i) task(i);
}

}  // namespace clgemm::platform
