#include "cli/arguments.hpp"

#include "cli/print.hpp"

#include <clgemm/clgemm.h>
#include <CLI/CLI.hpp>

namespace clgemm::cli {
namespace {

std::vector<Command> all_commands() {
  return {
      devices_command(), run_command(),  check_command(), kernel_command(),
      bench_command(),   tune_command(), cache_command(), selftest_command(),
  };
}

constexpr const char* exit_statuses =
    "\nExit status: 0 success, 1 a wrong result, 2 bad usage or input, 3 a device or build "
    "failure,\n4 a result that cannot be told right or wrong.";

/// Only just before the help is printed, as CLI11 gives a hidden flag no name in its errors.
void hide_unlisted_flags(const CLI::App& app) {
  for (CLI::App* command : app.get_subcommands()) {
    for (CLI::Option* flag : command->get_options())
      if (flag->get_group() == unlisted) flag->group("");
  }
}

}  // namespace

void Flags::text(const std::string& name, const std::string& kind, const std::string& help,
                 const Take& take) const {
  command.add_option_function<std::string>(name, take, help)->type_name(kind)->group(heading);
}

void Flags::each(const std::string& name, const std::string& kind, const std::string& help,
                 const Take& take) const {
  const auto take_all = [take](const std::vector<std::string>& values) {
    std::ranges::for_each(values, take);
  };
  command.add_option_function<std::vector<std::string>>(name, take_all, help)
      ->type_name(kind)
      ->allow_extra_args(false)
      ->group(heading);
}

void Flags::toggle(const std::string& name, bool& target, const std::string& help) const {
  command.add_flag(name, target, help)->group(heading);
}

void Flags::excludes(const std::string& name, const std::vector<std::string>& others) const {
  for (const std::string& other : others)
    conflicts.emplace_back(command.get_option(name), command.get_option(other));
}

void Flags::excludes_heading(const std::string& name, const std::string& other) const {
  for (const CLI::Option* option : command.get_options())
    if (option->get_group() == other) excludes(name, {option->get_name()});
}

std::optional<Command> parse_arguments(int argc, char** argv) {
  CLI::App app("Multiplies matrices on OpenCL devices, and checks and times the result.",
               "clgemm-cli");
  app.require_subcommand(0, 1);
  std::string device;
  const auto add_common = [&](CLI::App& command, const std::string& examples) {
    command.set_version_flag("--version", std::string("clgemm-cli ") + clgemm_version());
    command.add_flag("--json")->description("Print JSON");
    command.add_option("--device", device,
                       "A number, cpu, gpu or part of a name (CLGEMM_DEVICE, else the best)");
    command.footer("Examples:\n" + examples + exit_statuses);
  };
  add_common(app,
             "  clgemm-cli devices\n"
             "  clgemm-cli run a.npy b.npy -o c.npy\n"
             "  clgemm-cli check a.npy b.npy c.npy\n"
             "  clgemm-cli bench -m 2048 -n 2048 -k 2048 --against openblas\n"
             "  clgemm-cli run --help\n");
  const std::vector<Command> commands = all_commands();
  Flags::Conflicts conflicts;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.help.name, command.help.summary);
    add_common(parser, command.help.examples);
    command.add_flags({parser, conflicts});
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& request) {
    wants_json(argc, argv) ? print("{{\n  \"version\": \"{}\"\n}}\n", clgemm_version())
                           : static_cast<void>(app.exit(request));
    return std::nullopt;
  } catch (const CLI::Success& request) {
    hide_unlisted_flags(app);
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what() + std::string("; see --help"));
  }
  for (const auto& [one, other] : conflicts) {
    if (one->count() > 0 && other->count() > 0)
      throw UsageError(formatted("{} cannot be given with {}", one->get_name(), other->get_name()));
  }

  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    names.emplace_back(command.help.name);
    if (!app.got_subcommand(command.help.name)) continue;
    if (command.options->plans.size() > 1 && names.back() != "bench")
      throw UsageError("only bench takes --plan more than once");
    command.options->json = wants_json(argc, argv);
    command.options->device = device;
    for (const CLI::Option* flag : app.get_subcommand(command.help.name)->parse_order()) {
      if (flag->nonpositional() && flag->get_name() != "--json" && flag->get_name() != "--device")
        command.options->own_flags.push_back(flag->get_name());
    }
    return command;
  }
  throw UsageError(formatted("name a command: {}; see --help", joined(names, ", ")));
}

bool wants_json(int argc, char** argv) {
  return std::find(argv + 1, argv + argc, std::string_view("--json")) != argv + argc;
}

}  // namespace clgemm::cli
