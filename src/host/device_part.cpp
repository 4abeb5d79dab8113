#include "host/device_part.hpp"

#include "platform/loader/newest_runtime.hpp"
#include "platform/loader/objects.hpp"
#include "platform/loader/own_folder.hpp"
#include "platform/threads.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace clgemm::host {
namespace {

namespace loader = platform::loader;

/// Why OpenCL must not be called any more, or null. A driver's threads do not survive a fork, nor
/// its objects the end of main().
std::atomic<const char*> off_limits = nullptr;
[[maybe_unused]] const bool watching_forks =
    platform::call_in_forked_children([] { off_limits = "fork"; });

decltype(&clgemm_run_on_device) entry = nullptr;

void load() {
  const platform::DeferredCancellation deferred;
  loader::prefer_newest_runtime();
  if (const platform::SharedLibrary library = loader::load_from_own_folder(CLGEMM_DEVICE_PART)) {
    entry = reinterpret_cast<decltype(entry)>(library.find("clgemm_run_on_device"));
  } else if (const char* cause = platform::SharedLibrary::last_failure(); settings().log_news) {
    std::fprintf(stderr, "clgemm: host BLAS: no OpenCL device is in reach: %s\n",
                 cause != nullptr ? cause : "this library's folder is unknown");
  }
}

}  // namespace

Outcome run_on_device(const Call& call, bool even_on_cpu, FunctionRef<void(const Call&)> finish) {
  static constinit platform::Once loaded, started;
  if (const char* reason = off_limits) return {reason};
  // The driver's threads load libraries, and would wait for this one.
  if (loader::is_inside_dynamic_linker()) return {"loading"};
  loaded.call(load);
  if (entry == nullptr) return {"no-device"};
  const Outcome outcome = entry(settings(), call, even_on_cpu, finish);
  // Later than the driver's own handlers, so that it runs before them.
  if (outcome.has_met_driver) started.call([] { std::atexit([] { off_limits = "exit"; }); });
  return outcome;
}

}  // namespace clgemm::host
