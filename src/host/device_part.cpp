#include "host/device_part.hpp"

#include "host/newest_runtime.hpp"
#include "host/objects.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace clgemm::host {
namespace {

/// Why OpenCL must not be called any more, or null. A driver's threads do not survive a fork, nor
/// its objects the end of main().
std::atomic<const char*> off_limits = nullptr;
[[maybe_unused]] const int watching_forks =
    pthread_atfork(nullptr, nullptr, [] { off_limits = "fork"; });

/// The other library lies beside the file of this one.
const char* path() {
  static constinit char text[PATH_MAX + sizeof CLGEMM_DEVICE_PART]{};
  if (text[0] == '\0' && realpath(object_at(&off_limits)->l_name, text) != nullptr)
    std::memcpy(std::strrchr(text, '/') + 1, CLGEMM_DEVICE_PART, sizeof CLGEMM_DEVICE_PART);
  return text;
}
/// Before the program can leave the folder from which a relative name starts.
[[maybe_unused]] const char* const found_early = path();

decltype(&clgemm_run_on_device) entry = nullptr;

void load() {
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  prefer_newest_runtime();
  if (void* library = dlopen(path(), RTLD_NOW | RTLD_LOCAL)) {
    entry = reinterpret_cast<decltype(entry)>(dlsym(library, "clgemm_run_on_device"));
  } else if (const char* cause = dlerror(); settings().log_news) {
    std::fprintf(stderr, "clgemm: host BLAS: no OpenCL device is in reach: %s\n", cause);
  }
  pthread_setcancelstate(cancel_state, &cancel_state);
}

}  // namespace

Outcome run_on_device(const Call& call, bool even_on_cpu, FunctionRef<void(const Call&)> finish) {
  static constinit pthread_once_t loaded = PTHREAD_ONCE_INIT, started = PTHREAD_ONCE_INIT;
  if (const char* reason = off_limits) return {reason};
  // The driver's threads load libraries, and would wait for this one.
  if (is_inside_dynamic_linker()) return {"loading"};
  pthread_once(&loaded, load);
  if (entry == nullptr) return {"no-device"};
  const Outcome outcome = entry(settings(), call, even_on_cpu, finish);
  // Later than the driver's own handlers, so that it runs before them.
  if (outcome.has_met_driver)
    pthread_once(&started, [] { std::atexit([] { off_limits = "exit"; }); });
  return outcome;
}

}  // namespace clgemm::host
