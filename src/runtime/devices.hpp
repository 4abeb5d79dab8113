// Finding devices, and asking them what they can do.
#pragma once

#include "core/device_facts.hpp"
#include "runtime/opencl.hpp"

#include <span>
#include <vector>

namespace clgemm::runtime {

/// Every device of every platform. Empty if there is no OpenCL runtime.
std::vector<cl::Device> list_devices();

DeviceFacts probe(const cl::Device& device);

/// The position of the device that `selector` means: a number, or part of a name, a platform or a
/// kind. Among several, or with an empty selector, the best. Throws Status::no_device.
std::size_t select_device(std::span<const DeviceFacts> devices, std::string_view selector);

/// The same choice among the devices that there are.
cl::Device find_device(std::string_view selector);

}  // namespace clgemm::runtime
