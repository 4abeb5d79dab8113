#include "host/device.hpp"

#include "core/environment.hpp"
#include "core/text.hpp"
#include "host/pipeline.hpp"
#include "host/placement.hpp"

#include <pthread.h>

#include <cfenv>
#include <mutex>

namespace clgemm::host {
namespace {

/// In a row. A shortage of memory may pass, but each try costs time.
constexpr int most_failures = 3;

/// Why OpenCL must not be called any more, or null. A driver's threads do not survive a fork, nor
/// its objects the end of main().
std::atomic<const char*> off_limits = nullptr;
[[maybe_unused]] const int watching_forks =
    pthread_atfork(nullptr, nullptr, [] { off_limits = "fork"; });

/// What a driver or its compiler computes must not trip the program's traps or set its flags.
class FloatingPointShield {
 public:
  FloatingPointShield() { std::feholdexcept(&saved_); }
  FloatingPointShield(const FloatingPointShield&) = delete;
  ~FloatingPointShield() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

void tell(const std::string& news) {
  if (settings().log_calls || is_logged("builds")) print_line("clgemm: host BLAS: " + news);
}

class Device {
 public:
  std::optional<Remainder> run(const Call& call, bool even_on_cpu) {
    const std::scoped_lock lock(mutex_);
    if (failures_ >= most_failures) return Remainder{placement_ ? "failure" : "no-device"};
    const FloatingPointShield shield;
    Remainder rest{"no-device"};
    try {
      if (!placement_) find_device();
      if (placement_->is_cpu && !even_on_cpu) return Remainder{"cpu"};
      if (is_double(call.c.type) && !placement_->has_f64) return Remainder{"type"};

      rest.reason = "failure";
      if (!pipeline_) pipeline_.emplace(placement_->device, placement_->memory, settings().cores);
      pipeline_->run(rest.tiling.emplace(pipeline_->cut(call)), rest.done);
      failures_ = 0;
      return std::nullopt;
    } catch (const cl::Error& error) {
      give_up(formatted("{} failed with OpenCL's code {}", error.what(), error.err()));
    } catch (const std::exception& error) {
      give_up(error.what());
    }
    return rest;
  }

 private:
  void find_device() {
    placement_ = place(settings());
    std::atexit([] { off_limits = "exit"; });
    tell(placement_->description);
  }

  void give_up(const std::string& cause) {
    tell(cause);
    pipeline_.reset();
    failures_ = placement_ ? failures_ + 1 : most_failures;
  }

  std::mutex mutex_;
  std::optional<Placement> placement_;
  std::optional<Pipeline> pipeline_;
  int failures_ = 0;
};

}  // namespace

std::optional<Remainder> run_on_device(const Call& call, bool even_on_cpu) noexcept {
  if (const char* reason = off_limits) return Remainder{reason};
  static Device& device = *new Device;  // Never freed: at exit, the driver may have gone first.
  return device.run(call, even_on_cpu);
}

}  // namespace clgemm::host
