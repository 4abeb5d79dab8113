// clgemm-cli bench
#include "cli/bench/measures.hpp"
#include "cli/bench/routine_flags.hpp"
#include "cli/command.hpp"
#include "cli/report.hpp"
#include "core/text.hpp"
#include "platform/process.hpp"

namespace clgemm::cli {
namespace {

void add_peers(std::vector<std::string>& peers, const std::string& list) {
  constexpr std::array known{"openblas", "clblast", "cublas", "f32", "bare", "none"};
  for (const std::string& name : split(list, ',')) {
    if (std::ranges::count(known, name) == 0)
      throw UsageError(formatted("--against takes {}, not \"{}\"", joined(known, ", "), name));
    if (name != "none" && std::ranges::count(peers, name) == 0) peers.push_back(name);
  }
}

void add_flags(const Flags& flags, BenchOptions& options) {
  flags.each("--against", "PEERS",
             "Any of openblas,clblast,cublas; f32, our own f32, for f16 and bf16; bare, our own "
             "product without its bias and activation; or none. By default none for one product, "
             "else those that suit the device",
             [&](const std::string& list) {
               add_peers(options.against ? *options.against : options.against.emplace(), list);
             });
  flags.choice<Measure>(
      "--measure", options.measure,
      {{"throughput", Measure::throughput},
       {"latency", Measure::latency},
       {"first-call", Measure::first_call}},
      "Calls back to back (the default), each waited for, or the first with cold caches");

  flags.toggle("--all-transposes", options.all_transposes, "Four cases, with A and B each way");
  flags.toggle("--host", options.host, "Time libclgemm_blas on host arrays, transfers included");
  flags.number("--rounds", options.rounds, 1, "Turns for each contender (9; 5 for many routines)");
  add_product_flags(flags, options.product, &options.routine.types);
  add_plan_flag(flags, options);
  add_scratch_flag(flags, options);
  add_seed_flag(flags, options.product);
  add_routine_flags(flags, options.routine);
  const Flags many = flags.under("Many shapes");
  add_shape_flags(many, options);
  many.file("--plot", options.plot, "Draw the ratio to each peer as an SVG file");
  many.file("--from", options.from, "Measure nothing: show or plot what an earlier --json printed");
  flags.excludes("--all-transposes", {"--transpose-a", "--transpose-b", "--suite", "--shapes"});
  flags.excludes("--host", {"--measure", "--suite", "--shapes", "--routine", "--plan",
                            "--scratch-limit", "--math"});
  flags.excludes("--from", {"--host", "--suite", "--shapes", "--against", "--measure",
                            "--all-transposes", "--rounds"});
  flags.excludes("--from", {product_heading, storage_heading, running_heading, routine_heading});
}

void print_case(const Json& report) {
  print("\n");
  print_product(report["product"]);
  if (report.contains("scratch_bytes")) {
    print_field("scratch",
                formatted("{} of at most {}", format_bytes(report["scratch_bytes"].get<Index>()),
                          format_bytes(report["scratch_limit"].get<Index>())));
  }
  print_results(report["results"]);
  std::fflush(stdout);
}

std::vector<BenchOptions> cases_of(const BenchOptions& options) {
  const ProductOptions& product = options.product;
  if (make_product(product).flops() == 0) throw UsageError("an empty product has no speed");
  if (!options.all_transposes) return {options};
  std::vector<BenchOptions> cases(4, options);
  for (int i = 0; i < 4; ++i) {
    cases[i].product.a.transpose = i / 2 == 1;
    cases[i].product.b.transpose = i % 2 == 1;
  }
  return cases;
}

Exit bench_product(const BenchOptions& options) {
  Json whole{{"version", clgemm_version()}, {"device", nullptr}, {"cases", Json::array()}};
  std::optional<Device> device;
  for (const BenchOptions& one : cases_of(options)) {
    Json report;
    if (options.measure == Measure::first_call) {
      report = time_first_calls(one);
      whole["device"] = report["device"];
      report.erase("device");
    } else {
      if (!device) whole["device"] = device.emplace(options).facts;
      const Workload workload = make_workload(one.product, [&](const Product& product) {
        if (!options.host) device->check(product, options.plans);
      });
      report = race(*device, workload, entrants_of(options), options);
    }
    if (!options.json && whole["cases"].empty()) print_device(whole["device"]);
    if (!options.json) print_case(report);
    whole["cases"].push_back(report);
  }
  if (options.json) print_json(whole);
  return verdict_on(whole["cases"]);
}

/// The host BLAS takes its orders from the environment.
void direct_host_blas(const BenchOptions& options) {
  if (!options.device.empty()) platform::set_environment("CLGEMM_DEVICE", options.device);
  if (std::getenv("CLGEMM_BLAS_THRESHOLD") == nullptr)
    platform::set_environment("CLGEMM_BLAS_THRESHOLD", "0");
  platform::set_environment("CLGEMM_F32_MATH", "strict");
}

Exit bench(const BenchOptions& options) {
  if (options.host) direct_host_blas(options);
  if (options.product.alpha == 0.0) throw UsageError("with alpha 0 there is no product to time");
  if (!options.routine.names.empty()) return bench_routines(options);
  refuse_routine_flags(options);
  if (options.has_shapes() && options.measure == Measure::first_call)
    throw UsageError("--measure first-call is for one product, not for --suite or --shapes");
  if (options.has_shapes() || !options.from.empty()) return bench_shapes(options);
  if (!options.plot.empty()) throw UsageError("--plot needs --suite, --shapes or --from");
  return bench_product(options);
}

}  // namespace

void print_results(const Json& results, const char* rate, const char* unit) {
  constexpr std::string_view columns = "{:>10} {:>9} {:>8}  {:<6} {:>10}  {}";
  print_field("", formatted(columns, "time", unit, "speed-up", "result", "rel. error", "what ran"));
  for (const Json& result : results) {
    if (result.contains("skipped")) {
      print_field(text(result["name"]), "skipped: " + text(result["skipped"]));
      continue;
    }
    std::string detail = text(result["detail"]);
    if (result.contains("tuned_for")) detail += " (tuned)";
    if (result.contains("programs_built"))
      detail = formatted("{} built from source; {}", result["programs_built"].get<int>(), detail);
    const auto figure = [&](const char* key, int decimals) {
      return result.contains(key) ? formatted("{:.{}f}", result[key].get<double>(), decimals) : "";
    };
    const std::string time =
        result.contains("seconds") ? format_seconds(result["seconds"].get<double>()) : "";
    const char* verdict = !result.contains("check") ? ""
                          : is_undecided(result)    ? "unsure"
                          : is_wrong(result)        ? "WRONG"
                                                    : "right";
    const std::string error =
        result.contains("check") ? format_number(result["check"]["relative_error"], 3) : "";
    print_field(text(result["name"]), formatted(columns, time, figure(rate, 1),
                                                figure("speedup", 3), verdict, error, detail));
    if (!is_wrong(result)) continue;
    const Json& check = result["check"];
    check.contains("fault") ? print_field("", text(check["fault"])) : print_findings(result);
  }
}

Command bench_command() {
  return {
      {"bench", "Time a product, many shapes, or any routine of BLAS, beside other libraries",
       "  clgemm-cli bench -m 2048 -n 2048 -k 2048 --against openblas,clblast --all-transposes\n"
       "  clgemm-cli bench -m 4096 -n 4096 -k 4096 --plan tiled --plan plain --against cublas\n"
       "  clgemm-cli bench -m 16 -n 16 -k 16 --measure latency\n"
       "  clgemm-cli bench -m 8192 -n 8192 -k 8192 --host --against openblas\n"
       "  clgemm-cli bench --suite cpu --type f64 --plot cpu.svg\n"
       "  clgemm-cli bench --shapes mine.csv --against cublas --json > mine.json\n"
       "  clgemm-cli bench --from mine.json --plot mine.svg\n"
       "  clgemm-cli bench --routine trsm -n 1024 --side right --triangle upper\n"
       "  clgemm-cli bench --routine level3,gemv --type f32,f64\n"},
      add_flags,
      bench};
}

}  // namespace clgemm::cli
