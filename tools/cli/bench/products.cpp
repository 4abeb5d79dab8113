// bench for GEMM: one product, its first calls, or many shapes.
#include "cli/bench/contender.hpp"
#include "cli/bench/race.hpp"
#include "cli/bench/report.hpp"
#include "cli/child.hpp"
#include "cli/drawn_shapes.hpp"
#include "cli/failure.hpp"
#include "cli/timing.hpp"
#include "core/text.hpp"
#include "matrix_io/input_file.hpp"
#include "matrix_io/output_file.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "runtime/settings.hpp"

namespace clgemm::cli::bench {
namespace {

/// The `product` and its `results`. `plans` must all be able to run it.
Json time_case(const Device& device, const ProductOptions& given, const Names& plans,
               const std::vector<Entrant>& entrants, const BenchOptions& options) {
  const Product product = make_product(given);
  if (!options.host) device.check(product, plans);
  Pace pace = pace_of(options, 2);
  pace.cycle_bytes =
      bytes_to_cycle(options, device, std::ranges::count(entrants, false, &Entrant::sits_out));
  const auto task = product_task(make_workload(product, given.seed), Check::sample);
  const bool first = options.measure == Measure::first_call;
  Json results = first ? Json::array({time_one_call(device, task, entrants[0])})
                       : race(device, task, entrants, pace);

  const Statistics statistics = device.handle.statistics();
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    Json& result = results[i];
    if (entrants[i].name != "clgemm" || !result.contains("detail")) continue;
    if (first) result["programs_built"] = statistics.programs_built;
    const Json best = device.explain(product, entrants[i].plan)["plans"][0];
    if (best.contains("tuned_for") && best["name"] == result["detail"])
      result["tuned_for"] = best["tuned_for"];
  }
  if (first) return {{"product", to_json(product)}, {"results", results}};
  Json one{{"product", to_json(product)},
           {"scratch_bytes", statistics.scratch_bytes},
           {"scratch_limit", statistics.scratch_limit},
           {"results", results}};
  if (task->has_groups()) one["offsets"] = task->workload().group_offsets();
  return one;
}

/// The `device` and the `case`, from a process that keeps in `caches` all that could spare it a
/// build: ours and the drivers'.
Json in_new_process(const ProductOptions& given, const Entrant& entrant,
                    const BenchOptions& options, const platform::TemporaryFolder& caches,
                    Budget& budget) try {
  const auto serve = [&](const Json&) -> Json {
    for (const char* variable : {"CLGEMM_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH",
                                 "NEO_CACHE_DIR", "MESA_SHADER_CACHE_DIR", "XDG_CACHE_HOME"})
      platform::set_environment(variable, (caches / variable).string());
    const Device device(options);
    const Json one = time_case(device, given, options.plans, {entrant}, options);
    return {{"device", device.facts}, {"case", one}};
  };
  return Child(serve, budget).ask({});
} catch (const Mishap& mishap) {
  throw Failure(Exit::device_failure, formatted("the process that timed {} {}: {}", entrant.name,
                                                mishap.verdict, mishap.what()));
}

/// Each contender's first call with empty caches, and ours again in a second process. This process
/// must not have touched OpenCL, since it forks.
Json time_first_calls(const ProductOptions& given, const BenchOptions& options, Json& facts) {
  Budget budget(no_limit);  // It holds a signal back until the child and its caches are gone.
  Json answer, results;
  for (const Entrant& entrant : entrants_of(options)) {
    const platform::TemporaryFolder caches;
    for (int run = 0; run < (entrant.name == "clgemm" ? 2 : 1); ++run) {
      answer = in_new_process(given, entrant, options, caches, budget);
      results.push_back(answer["case"]["results"][0]);
      if (run == 1) results.back()["name"] = "again";
    }
  }
  for (Json& result : results) {
    const auto own = figure(result, "seconds"), first = figure(results[0], "seconds");
    if (own && first) result["speedup"] = *own / *first;
  }
  facts = answer["device"];
  return {{"product", answer["case"]["product"]}, {"results", results}};
}

void print_case(const Json& one) {
  print("\n");
  print_product(one["product"]);
  if (one.contains("scratch_bytes"))
    print_field("scratch", "{scratch_bytes:bytes} of at most {scratch_limit:bytes}", one);
  print_results(one["results"]);
  std::fflush(stdout);
}

bool is_library(const Json& peer) { return library_named(text(peer.at("name"))) != nullptr; }

class ShapeTable : Table {
 public:
  /// Prints the heading. The report's cases have their shapes at least.
  ShapeTable(const Json& report, std::FILE* stream) : Table(report, stream) {
    for (const Json& one : cases()) {
      name_width_ = std::max(name_width_, text(one.at("shape").at("name")).size());
      size_width_ = std::max(size_width_, format_size(one["shape"]).size());
    }
    const Json& file = report.at("tuning_file");
    print_line(format_device(report.at("device")));
    print_line(format_field("product", text(report.at("description"))));
    if (report.contains("seed"))
      print_line(format_field("shapes", format_members("drawn with --seed {seed}", report)));
    if (report.contains("cycle_bytes")) {
      const char* cycle =
          "each contender takes turns among copies of its operands, {cycle_bytes:bytes} in all";
      print_line(format_field("caches", format_members(cycle, report)));
    }
    print_line(format_field(
        "clgemm", text(report.at("version")) + ", with " +
                      (file.is_null() ? "no tuning file" : "the tuning file " + text(file))));
    print_heading(left("shape", "m x n x k", "time", "GFLOP/s"), "plan");
  }

  void print_case(const Json& one) {
    const Json& ours = result_of(one, 0);
    const auto seconds = figure(ours, "seconds"), rate = figure(ours, "gflops");
    const char* failure = is_wrong(ours) ? "WRONG" : "skipped";
    print_row(
        left(text(one["shape"]["name"]), format_size(one["shape"]),
             seconds ? format_seconds(*seconds) : failure, rate ? formatted("{:.1f}", *rate) : ""),
        one, "-", ours.contains("skipped") ? text(ours["skipped"]) : what_ran(ours));
    print_excuses(one);
  }

  void print_summary() const {
    print_line("");
    print_line(format_field("clgemm", format_tuning(cases())));
    for (std::size_t i = 0; i < peers_.size(); ++i)
      print_summary(text(peers_[i]["name"]), summary_of(cases(), i + 1));
    const auto launch = figure(report_, "empty_launch_seconds");
    if (!launch && std::ranges::count_if(peers_, is_library) < 2) return;
    print_summary("fastest", summary_of_fastest(report_));
    if (!launch) return;
    print_line(format_field(
        "", formatted("for the shorter, an empty launch of {} is added to the peer's time",
                      format_seconds(*launch))));
  }

 private:
  void print_summary(const std::string& label, Json summary) const {
    summary["of"] = cases().size();
    const char* pattern = summary["shapes"] == 0
                              ? "no shape to compare"
                              : "geometric mean {geometric_mean:.3f} over {shapes} of {of} "
                                "shapes; worst {worst/speedup:.3f}, on {worst/shape}";
    // The parts of models are too unlike each other for a mean.
    const bool by_parts = report_.value("suite", "") == "models" && summary["shapes"] != 0;
    print_line(format_field(label, by_parts ? "by part" : format_members(pattern, summary)));
    const char* of_part =
        "{label:<12} {geometric_mean:.3f} over {shapes}; worst {worst/speedup:.3f}, on "
        "{worst/shape}";
    for (const Json& part : parts_of_summary(summary))
      print_line(format_field("", format_members(of_part, part)));
  }

  std::string left(std::string_view name, std::string_view size, std::string_view time,
                   std::string_view rate) const {
    return formatted("{:<{}} {:<{}} {:>9} {:>9}", name, name_width_, size, size_width_, time, rate);
  }

  const Json& cases() const { return report_.at("cases"); }

  std::size_t name_width_ = 14, size_width_ = 12;
};

void check_plot_peers(const Json& report, const BenchOptions& options) {
  if (options.plot.empty() || !peers_present(report).empty()) return;
  std::string message = "--plot needs a peer to compare with";
  for (const Json& peer : report["peers"]) message += format_members("; {name}: {skipped}", peer);
  throw UsageError(message);
}

Names peers_for_models(const Device& device) {
  Names peers = peers_that_suit(device);
  std::erase(peers, "clblast");
  if (device.is_cpu()) peers.emplace_back("ggml");
  peers.insert(peers.end(), {has(peers, "cublas") ? "cublaslt" : "f32", "bare"});
  return peers;
}

/// Each part of --suite models has its own peers.
bool is_peer_for(const std::string& name, const Product& product) {
  if (name == "clgemm") return true;
  if (product.has_epilogue()) return name == "bare";
  if (is_fp8(product.a.type)) return name == "cublaslt" || name == "f32";
  if (product.groups() > 0) return name == "cublas" || name == "f32";
  // For a few rows, its heuristics may have a faster kernel than cuBLAS picks.
  return name == "cublaslt" ? product.m() <= 16 : name != "bare";
}

Exit measure(BenchOptions options, Json& report) {
  const bool of_models = options.suite == "models";
  const std::vector<ListedProduct> products = products_of(options, "time");
  // What is wrong at any size is said once, and at once.
  ProductOptions small = options.product;
  small.m = small.n = 2, small.k = 256;
  const Product sample = make_product(small);
  const Device device(options);
  device.explain(sample, "");
  if (of_models && !options.was_given("--rounds")) options.rounds = 5;
  if (of_models && !options.was_given("--turn-ms")) options.turn_ms = 20;
  const std::string tuning_file = runtime::Settings::from_environment().tuning_file;
  std::error_code unreachable;
  const bool tuned = std::filesystem::exists(tuning_file, unreachable);
  std::vector<Entrant> entrants =
      entrants_of(options, of_models ? peers_for_models(device) : peers_that_suit(device));

  Json cases;
  for (const auto& [name, at, calls] : products) {
    cases.push_back({{"shape",
                      {{"name", name},
                       {"m", *at.m},
                       {"n", *at.n},
                       {"k", *at.k},
                       {"transpose_a", at.a.transpose},
                       {"transpose_b", at.b.transpose},
                       {"batch", at.batch.value_or(1)}}}});
  }
  report = in_utf8({{"version", clgemm_version()},
                    {"tuning_file", tuned ? Json(tuning_file) : Json()},
                    {"device", device.facts},
                    {"description", format_arithmetic(to_json(sample))},
                    {"peers", call_roll(entrants, device)},
                    {"cases", cases}});
  if (!options.suite.empty()) report["suite"] = options.suite;
  if (options.is_drawn()) report["seed"] = options.seed_of_shapes();
  if (const Index bytes = bytes_to_cycle(options, device, 1); bytes > 0)
    report["cycle_bytes"] = bytes;
  if (of_models) {
    report["description"] = formatted(
        "by part; quantised weights meet {0}, and a peer without their format gets them in {0}",
        name_of(activations_of_models(options.product, device.is_cpu())));
  }
  check_plot_peers(report, options);
  ShapeTable table(report, options.table_stream());
  // A peer on the host launches nothing. What that spares it is timed beside each shape.
  const bool has_library = std::ranges::any_of(peers_present(report), is_library);
  const auto time_launch =
      has_library && device.is_cpu() ? launch_timer(device, pace_of(options, 1)) : nullptr;
  std::vector<double> launches;
  const auto run = [&](std::size_t i) {
    for (Entrant& entrant : entrants) {
      entrant.sits_out = of_models && !options.was_given("--against") &&
                         !is_peer_for(entrant.name, make_product(products[i].options));
    }
    Json one = time_case(device, products[i].options, {options.plan()}, entrants, options);
    if (time_launch) launches.push_back(time_launch());
    return one;
  };
  const Exit exit =
      run_cases(report["cases"], "shape", run, [&](const Json& one) { table.print_case(one); });
  if (!launches.empty()) report["empty_launch_seconds"] = median(launches);
  table.print_summary();
  if (has_library) report["fastest_peer"] = summary_of_fastest(report);
  std::size_t number = 0;
  for (Json& peer : report["peers"])
    if (!peer.contains("skipped")) peer.update(summary_of(report["cases"], ++number));
  return exit;
}

Exit recall(const BenchOptions& options, Json& report) {
  const auto show = [&](std::FILE* stream) {
    ShapeTable table(report, stream);
    for (const Json& one : report["cases"]) table.print_case(one);
    table.print_summary();
    return verdict_on(report["cases"]);
  };
  matrix_io::InputFile file(options.from);
  try {
    constexpr std::size_t longest = 1 << 26;
    report =
        Json::parse(file.take(std::min<std::size_t>(file.bytes_left().value_or(longest), longest)));
    show(nullptr);  // This reads all that is needed, before anything is printed.
  } catch (const std::exception& error) {
    file.fail(formatted("this is not what bench --json prints for --suite or --shapes: {}",
                        error.what()));
  }
  check_plot_peers(report, options);
  return show(options.table_stream());
}

}  // namespace

Exit time_product(const BenchOptions& options) {
  if (make_product(options.product).flops() == 0) throw UsageError("an empty product has no speed");
  Json facts, cases;
  std::optional<Device> device;
  if (options.measure != Measure::first_call) facts = device.emplace(options).facts;
  ProductOptions given = options.product;
  for (int i = 0; i < (options.all_transposes ? 4 : 1); ++i) {
    if (options.all_transposes) given.a.transpose = i / 2 == 1, given.b.transpose = i % 2 == 1;
    cases.push_back(device ? time_case(*device, given, options.plans, entrants_of(options), options)
                           : time_first_calls(given, options, facts));
    if (!options.json && i == 0) print_device(facts);
    if (!options.json) print_case(cases.back());
  }
  if (options.json)
    print_json({{"version", clgemm_version()}, {"device", facts}, {"cases", cases}});
  return verdict_on(cases);
}

Exit time_shapes(const BenchOptions& options) {
  const std::filesystem::path path = options.plot;
  if (!path.empty()) {
    if (lower_case(path.extension().string()) != ".svg")
      throw UsageError("--plot writes SVG, so its file ends in .svg, unlike {}", options.plot);
    matrix_io::check_output(path);
  }
  Json report;
  const Exit exit = options.from.empty() ? measure(options, report) : recall(options, report);
  if (options.json) print_json(report);
  if (path.empty()) return exit;
  try {
    matrix_io::write_output(path, [&](platform::AtomicFile& file) { file.write(plot(report)); });
    return exit;
  } catch (const matrix_io::FileError& error) {
    warn(error.what());  // The figures are printed, and a wrong result weighs more.
    return exit == Exit::success ? Exit::bad_input : exit;
  }
}

}  // namespace clgemm::cli::bench
