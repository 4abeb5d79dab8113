#include "platform/threads.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

namespace clgemm::platform {

static_assert(PTHREAD_ONCE_INIT == 0);

void Once::call(void (*function)()) { pthread_once(&state_, function); }

DeferredCancellation::DeferredCancellation() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_);
}

DeferredCancellation::~DeferredCancellation() { pthread_setcancelstate(before_, &before_); }

bool call_in_forked_children(void (*function)()) noexcept {
  return pthread_atfork(nullptr, nullptr, function) == 0;
}

Cores count_cores() {
  const auto online = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  cpu_set_t allowed;
  return {online,
          sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : online};
}

}  // namespace clgemm::platform
