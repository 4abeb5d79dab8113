// Which calls are worth sending to a device.
#pragma once

#include "host/call.hpp"
#include "host/settings.hpp"

namespace clgemm::host {

/// By the threshold, or else by whether the call outlasts its transfers. This needs no device.
bool is_worth_sending(const Call& call, const Settings& settings);

}  // namespace clgemm::host
