#include "cli/arguments.hpp"

#include "cli/json.hpp"
#include "core/text.hpp"

#include <clgemm/clgemm.h>
#include <CLI/CLI.hpp>

#include <charconv>

namespace clgemm::cli {
namespace {

/// Decimal only: CLI11 would read 010 as 8.
template <class Number>
Number parse_number(const std::string& flag, std::string_view text, Number least) {
  Number value{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (failure != std::errc{} || end != text.end() || value < least) {
    throw UsageError(flag + " takes a whole number from " + std::to_string(least) + " to " +
                     std::to_string(std::numeric_limits<Number>::max()) + ", not \"" +
                     std::string(text) + '"');
  }
  return value;
}

/// "2", "0.5i", "1-2i"; j may stand for i.
Scalar parse_scalar(const std::string& flag, const std::string& text) {
  const char* rest = text.c_str();
  const auto take = [&]() -> std::optional<double> {
    char* end = nullptr;
    const double value = std::strtod(rest, &end);
    return end == std::exchange(rest, end) ? std::nullopt : std::optional(value);
  };
  const auto only_unit_left = [&] {
    return rest == std::string_view("i") || rest == std::string_view("j");
  };
  if (const auto first = take()) {
    if (*rest == '\0') return *first;
    if (only_unit_left()) return {0, *first};
    if (*rest == '+' || *rest == '-') {
      if (const auto second = take(); second && only_unit_left()) return {*first, *second};
    }
  }
  throw UsageError(flag + " takes a number such as 2, -0.5 or 1+2i, not \"" + text + '"');
}

/// Adds flags to one command, under one heading of its help.
struct Flags {
  CLI::App& command;
  std::string heading;

  CLI::Option* text(const std::string& name, const std::string& kind, const std::string& help,
                    const std::function<void(const std::string&)>& take) const {
    return command.add_option_function<std::string>(name, take, help)
        ->type_name(kind)
        ->group(heading);
  }

  CLI::Option* toggle(const std::string& name, bool& target, const std::string& help) const {
    return command.add_flag(name, target, help)->group(heading);
  }

  template <class Number, class Target>
  void number(const std::string& name, Target& target, Number least,
              const std::string& help) const {
    text(name, "N", help,
         [=, &target](const std::string& value) { target = parse_number(name, value, least); });
  }

  void scalar(const std::string& name, Scalar& target, const std::string& help) const {
    text(name, "X", help,
         [=, &target](const std::string& value) { target = parse_scalar(name, value); });
  }

  template <class Value, class Target>
  void choice(const std::string& name, Target& target,
              const std::vector<std::pair<std::string, Value>>& values,
              const std::string& help) const {
    std::vector<std::string> keys(values.size());
    std::ranges::transform(values, keys.begin(), &std::pair<std::string, Value>::first);
    const std::string names = joined(keys, "|");
    text(name, names, help, [=, &target](const std::string& given) {
      const auto found = std::ranges::find(values, given, &std::pair<std::string, Value>::first);
      if (found == values.end())
        throw UsageError(name + " takes " + names + ", not \"" + given + '"');
      target = found->second;
    });
  }
};

template <class Value, std::size_t count>
auto named(const std::array<Value, count>& values) {
  std::vector<std::pair<std::string, Value>> pairs;
  pairs.reserve(count);
  for (const Value value : values) pairs.emplace_back(name_of(value), value);
  return pairs;
}

void add_product_flags(CLI::App& command, Options& options) {
  ProductOptions& product = options.product;
  const Flags math{command, "The product, C = activation(alpha * op(A) * op(B) + beta * C + bias)"};
  math.number("-m", product.m, Index{0}, "Rows of C");
  math.number("-n", product.n, Index{0}, "Columns of C");
  math.number("-k", product.k, Index{0}, "Terms in each sum");
  math.number("--batch", product.batch, Index{0}, "Products in a strided batch (1)");
  math.choice("--type", product.type, named(input_types), "Of A and B (the files' type, else f32)");
  math.choice("--out-type", product.out_type, named(all_types),
              "Of C: the same, or f32 for f16 and bf16; i32 for i8");
  math.choice("--math", product.math, named(all_f32_maths),
              "For f32 and c32 (CLGEMM_F32_MATH, else strict)");
  math.scalar("--alpha", product.alpha, "A number such as 2 or 1+2i (1)");
  math.scalar("--beta", product.beta, "Likewise (0)");
  math.toggle("--transpose-a", product.a.transpose, "op(A) is A transposed");
  math.toggle("--transpose-b", product.b.transpose, "op(B) is B transposed");
  math.toggle("--conjugate-a", product.a.conjugate, "op(A) is conjugated");
  math.toggle("--conjugate-b", product.b.conjugate, "op(B) is conjugated");
  math.text("--bias", "row|col|FILE",
            "One random value per row or per column; for run, a file of m x 1 or 1 x n",
            [&](const std::string& value) { product.bias = value; });
  math.choice("--bias-type", product.bias_type, named(all_types),
              "C's type, or f32 unless C is i32");
  math.choice("--activation", product.activation, named(all_activations),
              "For real types; i8 has only relu");

  const Flags storage{command, "Storage, counted in elements"};
  const std::vector<std::pair<std::string, Order>> orders{{"row", Order::row_major},
                                                          {"col", Order::col_major}};
  storage.choice("--order", product.order, orders,
                 "Of all three matrices (a file's own, else row)");
  for (const auto& [letter, matrix] :
       {std::pair("a", &product.a), std::pair("b", &product.b), std::pair("c", &product.c)}) {
    const std::string name = letter;
    const std::string title(1, static_cast<char>(std::toupper(name[0])));
    storage.choice("--order-" + name, matrix->order, orders, "Of " + title + " alone");
    storage.number("--ld" + name, matrix->ld, Index{0}, title + "'s leading dimension");
    storage.number("--offset-" + name, matrix->offset, Index{0},
                   "Where " + title + " starts in its buffer");
    storage.number("--stride-" + name, matrix->stride, Index{0},
                   "From one " + title + " of a batch to the next");
  }

  const Flags how{command, "Running"};
  command
      .add_option("--plan", options.plans,
                  "Force a family or configuration: tiled:tile_m=64,tile_n=32")
      ->type_name("PLAN")
      ->allow_extra_args(false)
      ->group(how.heading);
  how.number("--scratch-limit", options.scratch_limit, std::uint64_t{0},
             "Bytes of scratch memory; 0 for none");
}

void add_seed_flag(const Flags& flags, Options& options) {
  flags.number("--seed", options.product.seed, std::uint64_t{0}, "For the random data (1)");
}

void add_run_flags(CLI::App& command, Options& options) {
  command.add_option("A", options.product.a.file, "A .npy or Matrix Market file")
      ->type_name("FILE");
  command.add_option("B", options.product.b.file, "Likewise")->type_name("FILE");
  command.add_option("-o,--output", options.output, "Write C, if it is right, as .npy or .mtx")
      ->type_name("FILE");
  command.add_option("--initial-c", options.product.c.file, "The C that beta scales")
      ->type_name("FILE");
  add_product_flags(command, options);
  const Flags how{command, "Running"};
  add_seed_flag(how, options);
  how.toggle("--out-of-order", options.out_of_order, "Use an out-of-order queue");
  how.number("--repeat", options.repeat, 1, "Timed calls (as many as fit half a second)");
}

void add_bench_flags(CLI::App& command, Options& options) {
  const Flags what{command, "Options"};
  command
      .add_option("--against", options.against,
                  "Peers, separated by commas; f32 is our own f32, for f16 and bf16, and bare is "
                  "our own product without its bias and activation")
      ->delimiter(',')
      ->check(CLI::IsMember({"clblast", "openblas", "cublas", "f32", "bare"}));
  what.choice<Measure>(
      "--measure", options.measure,
      {{"throughput", Measure::throughput},
       {"latency", Measure::latency},
       {"first-call", Measure::first_call}},
      "Calls back to back (the default), each waited for, or the first with cold caches");
  auto* all =
      what.toggle("--all-transposes", options.all_transposes, "Four cases, with A and B each way");
  what.number("--rounds", options.rounds, 1, "Turns for each contender (9)");
  add_product_flags(command, options);
  all->excludes("--transpose-a")->excludes("--transpose-b");
  add_seed_flag({command, "Running"}, options);
}

constexpr const char* exit_statuses =
    "\nExit status: 0 success, 1 a wrong result, 2 bad usage or input, 3 a device or build "
    "failure.";

}  // namespace

std::optional<Invocation> parse_arguments(int argc, char** argv) {
  Invocation invocation{};
  Options& options = invocation.options;
  CLI::App app("Multiplies matrices on OpenCL devices, and checks and times the result.",
               "clgemm-cli");
  app.require_subcommand(0, 1);
  const auto add_common = [&](CLI::App& command, const std::string& examples) {
    command.set_version_flag("--version", std::string("clgemm-cli ") + clgemm_version());
    command.add_flag_callback(
        "--json", [&] { options.json = true; }, "Print JSON");
    command.add_option("--device", options.device,
                       "A number or part of a name (CLGEMM_DEVICE, else the best)");
    command.footer("Examples:\n" + examples + exit_statuses);
  };
  const auto add_command = [&](const char* name, auto* function, const char* summary,
                               const char* examples) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, summary);
    command.callback([&invocation, function] { invocation.command = function; });
    add_common(command, examples);
    return command;
  };

  add_common(app,
             "  clgemm-cli devices\n"
             "  clgemm-cli run a.npy b.npy -o c.npy\n"
             "  clgemm-cli bench -m 2048 -n 2048 -k 2048 --against openblas\n"
             "  clgemm-cli run --help\n");
  add_command("devices", devices_command, "List the devices, what they support, and the default",
              "  clgemm-cli devices\n"
              "  clgemm-cli devices --json\n");
  add_run_flags(
      add_command(
          "run", run_command, "Multiply files or random data, and verify the result",
          "  clgemm-cli run a.npy b.npy -o c.npy\n"
          "  clgemm-cli run a.mtx a.mtx --transpose-b --type f32\n"
          "  clgemm-cli run -m 512 -n 2048 -k 768 --type bf16 --bias col --activation gelu\n"),
      options);
  CLI::App& kernel =
      add_command("kernel", kernel_command, "Show the plan for a product, and its source",
                  "  clgemm-cli kernel -m 1024 -n 1024 -k 1024 --no-source\n"
                  "  clgemm-cli kernel -m 40 -n 80 -k 60 --plan tiled:tile_m=64,tile_n=32\n");
  kernel.add_flag("--no-source", options.no_source, "Leave out the generated source");
  add_product_flags(kernel, options);
  add_bench_flags(
      add_command(
          "bench", bench_command, "Time a product beside other libraries",
          "  clgemm-cli bench -m 2048 -n 2048 -k 2048 --against openblas,clblast --all-transposes\n"
          "  clgemm-cli bench -m 4096 -n 4096 -k 4096 --plan tiled --plan plain --against cublas\n"
          "  clgemm-cli bench -m 16 -n 16 -k 16 --measure latency\n"),
      options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& request) {
    wants_json(argc, argv) ? print_json({{"version", clgemm_version()}})
                           : static_cast<void>(app.exit(request));
    return std::nullopt;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what() + std::string("; see --help"));
  }
  if (invocation.command == nullptr)
    throw UsageError("name a command: devices, run, kernel or bench; see --help");
  if (options.plans.size() > 1 && invocation.command != bench_command)
    throw UsageError("only bench takes --plan more than once");
  return invocation;
}

bool wants_json(int argc, char** argv) {
  return std::find(argv + 1, argv + argc, std::string_view("--json")) != argv + argc;
}

}  // namespace clgemm::cli
