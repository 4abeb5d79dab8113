// Which exit status each kind of error earns.
#pragma once

#include "cli/options.hpp"

namespace clgemm::cli {

struct Failure : std::runtime_error {
  Failure(Exit status, const std::string& message) : std::runtime_error(message), exit(status) {}

  Exit exit;
};

/// The exception in flight.
Failure current_failure();

}  // namespace clgemm::cli
