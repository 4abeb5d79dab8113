// Which device this process takes.
#pragma once

#include "host/settings.hpp"

#include <CL/opencl.hpp>

#include <string>

namespace clgemm::host::device {

struct Placement {
  cl::Device device;
  Index memory;  ///< This process's share of the device's.
  std::string description;
  bool is_cpu, has_f64;
};

/// The device that libclgemm selects, or by the local rank another of its model. Throws if there is
/// none.
Placement place(const Settings& settings);

}  // namespace clgemm::host::device
