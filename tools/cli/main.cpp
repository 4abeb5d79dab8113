#include "cli/command.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "platform/signals.hpp"

#include <cstdio>

int main(int argc, char** argv) {
  using namespace clgemm::cli;
  clgemm::platform::handle_signals();
  // Known even if the rest of the line makes no sense.
  const bool json = std::count(argv + 1, argv + argc, std::string_view("--json")) > 0;
  try {
    const Exit exit = parse_and_run(argc, argv, json);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw UsageError("cannot write to standard output");
    return static_cast<int>(exit);
  } catch (...) {
    const Failure failure = current_failure();
    warn(failure.what());
    if (json) print_json({{"error", failure.what()}, {"exit", failure.exit}});
    return static_cast<int>(failure.exit);
  }
}
