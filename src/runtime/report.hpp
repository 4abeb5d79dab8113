// The text of a failed program's report. Its first line sums it up, and the details follow.
#pragma once

#include "core/device_facts.hpp"

#include <string>
#include <string_view>

namespace clgemm::runtime {

std::string device_and_driver(const DeviceFacts& device);

/// Starts with the line "device: ", and that.
std::string report_details(const DeviceFacts& device, std::string_view configuration,
                           std::string_view options, std::string_view log, std::string_view source);

}  // namespace clgemm::runtime
