// One object for each thread.
#pragma once

#include <cstdint>
#include <memory>

namespace clgemm::platform {

/// A pointer of which each thread has its own. Failures throw std::bad_alloc.
class ThreadSlot {
 public:
  /// `destroy` gets a thread's pointer as that thread ends.
  explicit ThreadSlot(void (*destroy)(void*));

  void* get() const;
  void set(void* value) const;

 private:
  std::uintptr_t key_ = 0;
};

/// Unlike a thread_local object, the main thread's is still there for the program's exit handlers
/// and static destructors.
template <class Value>
Value& per_thread() {
  static const ThreadSlot slot([](void* value) { delete static_cast<Value*>(value); });
  if (void* known = slot.get()) return *static_cast<Value*>(known);
  auto made = std::make_unique<Value>();
  slot.set(made.get());
  return *made.release();
}

}  // namespace clgemm::platform
