#include "platform/per_thread.hpp"

#include <pthread.h>

#include <new>

namespace clgemm::platform {

ThreadSlot::ThreadSlot(void (*destroy)(void*)) {
  pthread_key_t key{};
  if (pthread_key_create(&key, destroy) != 0) throw std::bad_alloc();
  key_ = key;
}

void* ThreadSlot::get() const { return pthread_getspecific(static_cast<pthread_key_t>(key_)); }

void ThreadSlot::set(void* value) const {
  if (pthread_setspecific(static_cast<pthread_key_t>(key_), value) != 0) throw std::bad_alloc();
}

}  // namespace clgemm::platform
