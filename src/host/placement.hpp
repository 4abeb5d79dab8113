// Which device this process takes, and which calls are worth sending there.
#pragma once

#include "host/call.hpp"
#include "host/settings.hpp"

#include <CL/opencl.hpp>

namespace clgemm::host {

struct Placement {
  cl::Device device;
  Index memory;  ///< This process's share of the device's.
  std::string description;
  bool is_cpu, has_f64;
};

/// The device that libclgemm selects, or by the local rank another of its model. Throws if there is
/// none.
Placement place(const Settings& settings);

/// By the threshold, or else by whether the call outlasts its transfers. This needs no device.
bool is_worth_sending(const Call& call, const Settings& settings);

}  // namespace clgemm::host
