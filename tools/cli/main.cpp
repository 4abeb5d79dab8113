#include "cli/arguments.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "cli/signals.hpp"

#include <cstdio>

int main(int argc, char** argv) {
  using namespace clgemm::cli;
  handle_signals();
  try {
    const std::optional<Command> command = parse_arguments(argc, argv);
    const Exit exit = command ? command->run() : Exit::success;
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw UsageError("cannot write to standard output");
    return static_cast<int>(exit);
  } catch (...) {
    const Failure failure = current_failure();
    warn(failure.what());
    if (wants_json(argc, argv)) print_json({{"error", failure.what()}, {"exit", failure.exit}});
    return static_cast<int>(failure.exit);
  }
}
