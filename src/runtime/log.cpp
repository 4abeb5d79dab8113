#include "runtime/log.hpp"

#include "core/printable.hpp"

#include <cstdio>

namespace clgemm::runtime {

void Log::set_listener(Listener listener) {
  const std::scoped_lock lock(mutex_);
  listener_ = std::move(listener);
}

void Log::write(Level level, const std::string& message) {
  std::unique_lock lock(mutex_);
  if (level == Level::error) {
    if (reported_.contains(message)) return;
    reported_.insert(reports_.emplace_back(message));
  }
  const Listener listener = listener_;
  lock.unlock();

  if (print_) std::fputs(printable_lines("clgemm: " + message + '\n').c_str(), stderr);
  try {
    if (listener) listener(level, message);
  } catch (...) {
    // The listener's trouble is no verdict on the program that the message is about.
  }
}

const std::string* Log::report(std::size_t index) const {
  const std::scoped_lock lock(mutex_);
  return index < reports_.size() ? &reports_[index] : nullptr;
}

}  // namespace clgemm::runtime
