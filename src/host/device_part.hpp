// The way to the device, which lies in a library of its own: that needs OpenCL and the C++ runtime,
// and a process gets neither until a call is worth them.
#pragma once

#include "host/call.hpp"
#include "host/settings.hpp"
#include "platform/function_ref.hpp"

namespace clgemm::host {

using platform::FunctionRef;

struct Outcome {
  /// Why the device did not do all of the call, in one word for the log. Null if it did.
  const char* reason;
  /// If there are any, `finish` has had the steps of the other tiles. If not, nothing is written.
  std::size_t tiles_done;
  bool has_met_driver;
};

/// Threads take turns. A CPU serves only if `even_on_cpu`.
Outcome run_on_device(const Call& call, bool even_on_cpu, FunctionRef<void(const Call&)> finish);

/// All that the other library exports.
extern "C" Outcome clgemm_run_on_device(const Settings& settings, const Call& call,
                                        bool even_on_cpu, FunctionRef<void(const Call&)> finish);

}  // namespace clgemm::host
