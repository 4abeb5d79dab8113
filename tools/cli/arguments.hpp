// From the command line to a command that is ready to run.
#pragma once

#include "cli/command.hpp"

namespace clgemm::cli {

/// Returns nothing once it has answered --help or --version. Throws UsageError.
std::optional<Command> parse_arguments(int argc, char** argv);

/// Known even if the rest of the line makes no sense.
bool wants_json(int argc, char** argv);

}  // namespace clgemm::cli
