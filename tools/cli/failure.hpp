// Which exit status each kind of error earns.
#pragma once

#include "cli/options.hpp"

namespace clgemm::cli {

struct Failure : std::runtime_error {
  Failure(Exit status, const std::string& message) : std::runtime_error(message), exit(status) {}

  Exit exit;
};

/// Says so, with the limits of the process if it has any.
std::string out_of_memory();

/// The exception in flight.
Failure current_failure();

}  // namespace clgemm::cli
