#include "host/device.hpp"

#include "core/environment.hpp"
#include "core/text.hpp"
#include "host/pipeline.hpp"
#include "host/placement.hpp"
#include "host/signal_handlers.hpp"
#include "host/worker.hpp"

#include <pthread.h>

#include <cfenv>
#include <tuple>

namespace clgemm::host {
namespace {

/// In a row. A shortage of memory may pass, but each try costs time.
constexpr int most_failures = 3;

/// Why OpenCL must not be called any more, or null. A driver's threads do not survive a fork, nor
/// its objects the end of main().
std::atomic<const char*> off_limits = nullptr;
[[maybe_unused]] const int watching_forks =
    pthread_atfork(nullptr, nullptr, [] { off_limits = "fork"; });

void tell(const std::string& news) {
  if (settings().log_calls || is_logged("builds")) print_line("clgemm: host BLAS: " + news);
}

class Device {
 public:
  std::optional<Remainder> run(const Call& call, bool even_on_cpu) {
    if (failures_ >= most_failures) return Remainder{placement_ ? "failure" : "no-device"};
    const SignalHandlers handlers;
    const auto before = progress();
    std::optional<Remainder> rest = attempt(call, even_on_cpu);
    // At other times, a change is the doing of another of the program's threads.
    if (progress() != before) handlers.restore();
    return rest;
  }

 private:
  /// It changes when the driver or its compiler may have started.
  std::tuple<bool, int, std::uint64_t> progress() const {
    return {placement_.has_value(), failures_, pipeline_ ? pipeline_->programs() : 0};
  }

  std::optional<Remainder> attempt(const Call& call, bool even_on_cpu) {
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

  std::optional<Placement> placement_;
  std::optional<Pipeline> pipeline_;
  int failures_ = 0;
};

}  // namespace

std::optional<Remainder> run_on_device(const Call& call, bool even_on_cpu) {
  if (const char* reason = off_limits) return Remainder{reason};
  // Kernels round to nearest, which would break the bounds of interval arithmetic.
  if (std::fegetround() != FE_TONEAREST) return Remainder{"rounding"};
  std::optional<Remainder> rest = Remainder{"failure"};
  try {
    // Never freed: at exit, the driver may have gone first.
    static Device& device = *new Device;
    static Worker& worker = *new Worker;
    worker.run([&] { rest = device.run(call, even_on_cpu); });
  } catch (const std::exception& error) {
    tell(formatted("cannot start a thread: {}", error.what()));
  }
  return rest;
}

}  // namespace clgemm::host
