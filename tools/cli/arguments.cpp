// All that needs CLI11, whose header is too slow to compile more than once.
#include "cli/command.hpp"
#include "cli/print.hpp"

#include <clgemm/clgemm.h>
#include <CLI/CLI.hpp>

namespace clgemm::cli {

void Flags::text(const std::string& name, const std::string& kind, const std::string& help,
                 const Take& take) const {
  command.add_option_function<std::string>(name, take, help)->type_name(kind)->group(heading);
}

void Flags::each(const std::string& name, const std::string& kind, const std::string& help,
                 const Take& take) const {
  const auto take_all = [take](const Names& values) { std::ranges::for_each(values, take); };
  CLI::Option* flag = command.add_option_function<Names>(name, take_all, help);
  flag->type_name(kind)->allow_extra_args(false)->group(heading);
}

void Flags::toggle(const std::string& name, bool& target, const std::string& help) const {
  command.add_flag(name, target, help)->group(heading);
}

void Flags::excludes(const std::string& name, const Names& others) const {
  for (const CLI::Option* other : command.get_options()) {
    if (has(others, other->get_name()) || has(others, other->get_group()))
      conflicts.emplace_back(command.get_option(name), other);
  }
}

ProductOptions parse_product(const std::string& flags) {
  CLI::App parser;
  Flags::Conflicts none;
  Options options;
  add_product_flags({parser, none}, options.product);
  add_running_flags({parser, none}, options, {"--seed"});
  parser.parse(flags);
  return options.product;
}

Exit parse_and_run(int argc, char** argv, bool json) {
  const std::array commands{devices_command(), run_command(),  check_command(), kernel_command(),
                            bench_command(),   tune_command(), cache_command(), selftest_command()};
  const std::string version = json ? formatted("{{\n  \"version\": \"{}\"\n}}", clgemm_version())
                                   : formatted("clgemm-cli {}", clgemm_version());
  std::string device;
  const auto add_common = [&](CLI::App& parser, const std::string& examples) {
    parser.set_version_flag("--version", version);
    parser.add_flag("--json")->description("Print JSON");
    parser.add_option("--device", device,
                      "A number, cpu, gpu or part of a name (CLGEMM_DEVICE, else the best)");
    parser.footer("Examples:\n" + examples +
                  "\nExit status: 0 success, 1 a wrong result, 2 bad usage or input, 3 a device or "
                  "build failure,\n4 a result that cannot be told right or wrong.");
  };
  CLI::App app("Multiplies matrices on OpenCL devices, and checks and times the result.",
               "clgemm-cli");
  app.require_subcommand(0, 1);
  add_common(app,
             "  clgemm-cli devices\n"
             "  clgemm-cli run a.npy b.npy -o c.npy\n"
             "  clgemm-cli check a.npy b.npy c.npy\n"
             "  clgemm-cli bench -m 2048 -n 2048 -k 2048 --against openblas\n"
             "  clgemm-cli run --help\n");
  Flags::Conflicts conflicts;
  Names names;
  for (const Command& command : commands) {
    CLI::App& parser =
        *app.add_subcommand(names.emplace_back(command.help.name), command.help.summary);
    add_common(parser, command.help.examples);
    command.add_flags({parser, conflicts});
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    // No sooner, as CLI11 gives a hidden flag no name in its errors.
    for (CLI::App* parser : app.get_subcommands()) {
      for (CLI::Option* flag : parser->get_options())
        if (flag->get_group() == unlisted) flag->group("");
    }
    app.exit(request);
    return Exit::success;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what() + std::string("; see --help"));
  }
  for (const auto& [one, other] : conflicts) {
    if (one->count() > 0 && other->count() > 0)
      throw UsageError("{} cannot be given with {}", one->get_name(), other->get_name());
  }
  for (const Command& command : commands) {
    const CLI::App& parser = *app.get_subcommand(command.help.name);
    if (!parser.parsed()) continue;
    Options& options = *command.options;
    if (options.plans.size() > 1 && parser.get_name() != "bench")
      throw UsageError("only bench takes --plan more than once");
    options.json = json;
    options.device = device;
    for (const CLI::Option* flag : parser.parse_order()) {
      if (flag->nonpositional() && flag->get_name() != "--json" && flag->get_name() != "--device")
        options.own_flags.push_back(flag->get_name());
    }
    return command.run();
  }
  throw UsageError("name a command: {}; see --help", joined(names, ", "));
}

}  // namespace clgemm::cli
