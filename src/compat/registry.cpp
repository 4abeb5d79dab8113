#include "compat/registry.hpp"

#include "compat/status.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <mutex>
#include <set>

namespace clgemm::compat {
namespace {

template <class Value>
Value ask(cl_command_queue queue, cl_command_queue_info question) {
  std::array<Value, 1> answer{};
  check_cl(clGetCommandQueueInfo(queue, question, sizeof answer, answer.data(), nullptr));
  return answer[0];
}

SharedHandle new_handle(cl_command_queue queue) {
  clgemm_handle handle = nullptr;
  check(clgemm_create(queue, &handle));
  return {handle, clgemm_destroy};
}

std::uint64_t scratch_limit_of(clgemm_handle handle) {
  clgemm_statistics statistics{.size = sizeof statistics};
  check(clgemm_get_statistics(handle, &statistics));
  return statistics.scratch_limit;
}

/// The handle retains the queue, and that the context, so neither address can pass to a new object.
struct Entry {
  cl_command_queue queue;
  cl_context context = ask<cl_context>(queue, CL_QUEUE_CONTEXT);
  cl_device_id device = ask<cl_device_id>(queue, CL_QUEUE_DEVICE);
  SharedHandle handle = new_handle(queue);
  std::uint64_t device_limit = scratch_limit_of(handle.get());
  /// Only the handle held the queue when a queue was last added. OpenCL does not promise that
  /// count, so nothing but speed depends on it.
  bool abandoned = false;
};

class Registry {
 public:
  SharedHandle handle_for(cl_command_queue queue) {
    Entries dropped;  // A driver may wait when a queue goes, so these go after the lock.
    const std::scoped_lock lock(mutex_);
    if (const auto found = std::ranges::find(entries_, queue, &Entry::queue);
        found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      Entry added{queue};
      for (Entry& entry : entries_) {
        // On PoCL, scratch memory retains the queue that used it last.
        if (entry.handle.use_count() == 1) check(clgemm_set_scratch_limit(entry.handle.get(), 0));
        entry.abandoned = ask<cl_uint>(entry.queue, CL_QUEUE_REFERENCE_COUNT) == 1;
      }
      entries_.push_front(std::move(added));
      trim(dropped);
      divide_scratch();
    }
    return entries_.front().handle;
  }

  void clear() {
    Entries dropped;
    const std::scoped_lock lock(mutex_);
    dropped.swap(entries_);
  }

 private:
  using Entries = std::list<Entry>;

  /// An abandoned queue stays to keep its programs, until a new one of its context takes them over.
  void trim(Entries& dropped) {
    const Entry& newest = entries_.front();
    std::set<cl_context> contexts;
    std::size_t queues = 0;
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto entry = next++;
      if (contexts.size() < most_contexts) contexts.insert(entry->context);
      const bool replaced =
          entry->abandoned && entry->context == newest.context && entry->device == newest.device;
      if (replaced || !contexts.contains(entry->context) || ++queues > most_queues)
        dropped.splice(dropped.end(), entries_, entry);
    }
  }

  void divide_scratch() {
    for (const Entry& entry : entries_) {
      const auto sharers = std::ranges::count_if(entries_, [&](const Entry& other) {
        return other.device == entry.device && !other.abandoned;
      });
      const std::uint64_t share = entry.abandoned ? 0 : entry.device_limit / sharers;
      check(clgemm_set_scratch_limit(entry.handle.get(), share));
    }
  }

  std::mutex mutex_;
  Entries entries_;  ///< The latest in use comes first.
};

/// Never destroyed: at exit the driver may be gone before us.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

}  // namespace

SharedHandle handle_for(cl_command_queue queue) { return registry().handle_for(queue); }

void forget_handles() { registry().clear(); }

}  // namespace clgemm::compat
