// The one device of this process, for as long as it works.
#include "core/log.hpp"
#include "core/text.hpp"
#include "host/device/pipeline.hpp"
#include "host/device/placement.hpp"
#include "host/device/worker.hpp"
#include "host/device_part.hpp"
#include "platform/signals.hpp"

#include <cfenv>
#include <span>
#include <tuple>

namespace clgemm::host::device {
namespace {

/// In a row. A shortage of memory may pass, but each try costs time.
constexpr int most_failures = 3;

/// What the device has left of a call.
struct Remainder {
  const char* reason;
  /// If any tiles are done: how the call was cut, and how many.
  std::optional<Tiling> tiling = {};
  std::size_t done = 0;
};

void tell(const Settings& settings, const std::string& news) {
  if (settings.log_news) print_line("clgemm: host BLAS: " + news);
}

/// All that a failure spoils.
struct Session {
  cl::CommandQueue queue;
  Handle handle;
  Pipeline pipeline;

  /// Of the memory, blocks get three parts in four, and the handle's scratch the rest.
  Session(const Placement& placement, int cores)
      : queue(cl::Context(placement.device), placement.device),
        handle(queue),
        pipeline(queue, handle, placement.memory / 4 * 3, cores) {
    handle.set_scratch_limit(placement.memory / 4);
  }

  std::uint64_t programs() const {
    const Statistics statistics = handle.statistics();
    return statistics.programs_built + statistics.programs_loaded;
  }
};

class Device {
 public:
  explicit Device(const Settings& settings) : settings_(settings) {}

  /// Nothing, if all of the call is done.
  std::optional<Remainder> run(const Call& call, bool even_on_cpu) {
    if (failures_ >= most_failures) return Remainder{placement_ ? "failure" : "no-device"};
    std::optional<Remainder> rest;
    // PoCL and LLVM take over a dozen signals as they start, and would swallow the program's. At
    // other times, a change is the doing of another of the program's threads.
    platform::restore_handlers_after([&] {
      const auto before = progress();
      rest = attempt(call, even_on_cpu);
      return progress() != before;
    });
    return rest;
  }

 private:
  /// It changes when the driver or its compiler may have started.
  std::tuple<bool, int, std::uint64_t> progress() const {
    return {placement_.has_value(), failures_, session_ ? session_->programs() : 0};
  }

  std::optional<Remainder> attempt(const Call& call, bool even_on_cpu) {
    Remainder rest{"no-device"};
    try {
      if (!placement_) find_device();
      if (placement_->is_cpu && !even_on_cpu) return Remainder{"cpu"};
      if (is_double(call.c.type) && !placement_->has_f64) return Remainder{"type"};

      rest.reason = "failure";
      if (!session_) session_.emplace(*placement_, settings_.cores);
      Pipeline& pipeline = session_->pipeline;
      pipeline.run(rest.tiling.emplace(pipeline.cut(call)), rest.done);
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
    placement_ = place(settings_);
    tell(settings_, placement_->description);
  }

  void give_up(const std::string& cause) {
    tell(settings_, cause);
    session_.reset();
    failures_ = placement_ ? failures_ + 1 : most_failures;
  }

  Settings settings_;
  std::optional<Placement> placement_;
  std::optional<Session> session_;
  int failures_ = 0;
};

}  // namespace

extern "C" Outcome clgemm_run_on_device(const Settings& settings, const Call& call,
                                        bool even_on_cpu, FunctionRef<void(const Call&)> finish) {
  // Kernels round to nearest, which would break the bounds of interval arithmetic.
  if (std::fegetround() != FE_TONEAREST) return {"rounding"};
  std::optional<Remainder> rest = Remainder{"failure"};
  try {
    // Never freed: at exit, the driver may have gone first.
    static Device& device = *new Device(settings);
    static Worker& worker = *new Worker;
    worker.run([&] { rest = device.run(call, even_on_cpu); });
  } catch (const std::exception& error) {
    tell(settings, formatted("cannot start a thread: {}", error.what()));
  }
  if (!rest) return {.has_met_driver = true};
  if (rest->done > 0) {
    for (const Tile tile : std::span(rest->tiling->tiles()).subspan(rest->done)) {
      for (const Call& step : rest->tiling->steps(tile)) finish(step);
    }
  }
  return {rest->reason, rest->done, true};
}

}  // namespace clgemm::host::device
