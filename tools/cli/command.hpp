// The commands. Each lives in a file of its own, with its flags; arguments.cpp lists them.
#pragma once

#include "cli/flags.hpp"

#include <memory>

namespace clgemm::cli {

struct Command {
  struct Help {
    const char* name;
    const char* summary;
    const char* examples;  ///< Whole lines, each indented by two spaces.
  };

  /// `Own` is Options, or extends it with what only this command has.
  template <class Own>
  Command(Help about, void (*add_own_flags)(const Flags&, Own&), Exit (*run_with)(const Own&))
      : help(about) {
    const auto own = std::make_shared<Own>();
    options = own;
    add_flags = [=](const Flags& flags) { add_own_flags(flags, *own); };
    run = [=] { return run_with(*own); };
  }

  Help help;
  std::shared_ptr<Options> options;
  /// All but --json, --device and --version, which every command has.
  std::function<void(const Flags&)> add_flags;
  std::function<Exit()> run;
};

Command devices_command();
Command run_command();
Command check_command();
Command kernel_command();
Command bench_command();
Command tune_command();
Command cache_command();
Command selftest_command();

/// Runs the command that the arguments name, or answers --help or --version. Throws UsageError.
Exit parse_and_run(int argc, char** argv, bool json);

}  // namespace clgemm::cli
