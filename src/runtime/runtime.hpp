// All that a handle holds for its queue, whatever the routine.
#pragma once

#include "runtime/devices.hpp"
#include "runtime/log.hpp"
#include "runtime/programs.hpp"
#include "runtime/scratch.hpp"
#include "runtime/settings.hpp"

#include <mutex>

namespace clgemm::runtime {

struct Runtime {
  explicit Runtime(cl_command_queue callers_queue) : queue(callers_queue, true) {}
  /// For tests, which pass the device off as another.
  Runtime(cl_command_queue callers_queue, DeviceFacts pretended)
      : queue(callers_queue, true), facts(std::move(pretended)) {}

  Index scratch_limit() {
    const std::scoped_lock lock(mutex);
    return scratch.limit();
  }

  const cl::CommandQueue queue;
  const cl::Context context = context_of(queue);
  const cl::Device device = device_of(queue);
  const bool out_of_order =
      (queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  const DeviceFacts facts = probe(device);
  const Settings settings = Settings::from_environment();
  Log log{settings.log_builds};
  Programs programs{context, device, facts, settings, log};

  /// Held while a call is enqueued, never during a build. It guards kernel arguments and `scratch`,
  /// and keeps the launches of a call together.
  std::mutex mutex;
  ScratchPool scratch{context, facts, out_of_order};
};

}  // namespace clgemm::runtime
