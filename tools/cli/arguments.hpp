// The flags and the help text.
#pragma once

#include "cli/options.hpp"

namespace clgemm::cli {

struct Invocation {
  Exit (*command)(const Options&);
  Options options;
};

/// Returns nothing once it has answered --help or --version. Throws UsageError.
std::optional<Invocation> parse_arguments(int argc, char** argv);

/// Known even if the rest of the line makes no sense.
bool wants_json(int argc, char** argv);

}  // namespace clgemm::cli
