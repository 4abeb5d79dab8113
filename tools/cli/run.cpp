// clgemm-cli run
#include "cli/command.hpp"
#include "cli/device.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "cli/values.hpp"

#include <cmath>

namespace clgemm::cli {
namespace {

struct RunOptions : Options {
  std::string output, map;
  std::optional<int> repeat;
};

void add_run_flags(const Flags& flags, RunOptions& options) {
  flags.file("A", options.product.a.file, "A .npy, Matrix Market, text table or raw dump");
  flags.file("B", options.product.b.file, "Likewise");
  flags.file("-o,--output", options.output,
             "Write C, if it is right, as .npy, .mtx, .csv, .tsv, .txt, .bin or .raw");
  add_map_flag(flags, options.map);
  flags.file("--initial-c", options.product.c.file, "The C that beta scales");
  add_product_flags(flags, options.product);
  add_reading_flags(flags, options.product);
  add_running_flags(flags, options, {"--plan", "--scratch-limit", "--seed", "--out-of-order"});
  flags.under(running_heading)
      .number("--repeat", options.repeat, 1, "Timed calls (as many as fit half a second)");
}

/// Without a count, up to 100 calls within about half a second.
std::vector<double> time_calls(const Device& device, const std::function<void()>& call,
                               std::optional<int> count) {
  std::vector<double> times;
  double total = 0;
  while (std::ssize(times) < count.value_or(100) && (count || total < 0.5)) {
    times.push_back(seconds_of([&] {
      call();
      device.queue.finish();
    }));
    total += times.back();
  }
  return times;
}

/// Figures by which a result can be compared with another program's.
Json summarise(const HostView& result) {
  std::complex<long double> sum = 0;
  long double squares = 0;
  Index not_finite = 0;
  for_each_element(result, [&](Index, Index, Index, std::complex<long double> value) {
    sum += value;
    squares += std::norm(value);
    not_finite += is_finite(Scalar(value)) ? 0 : 1;
  });
  return {{"sum", number(Scalar(sum), result.type)},
          {"norm", number(static_cast<double>(std::sqrt(squares)))},
          {"not_finite", not_finite}};
}

const char* hint_on_range(Type type) {
  return type == Type::f16 ? "; f16 ends at 65504, and --out-type f32 holds more" : "";
}

void refuse_overflow(const reference::Gemm& gemm, const HostView& result) {
  const auto finite = [](const HostView& matrix) {
    return all_values(matrix, [](double value) { return std::isfinite(value); });
  };
  if (!finite(result) && is_finite(gemm.alpha) && is_finite(gemm.beta) && finite(gemm.a) &&
      finite(gemm.b) && (gemm.beta == 0.0 || finite(gemm.c)) &&
      (!gemm.bias || finite(*gemm.bias))) {
    throw UsageError("the result overflows {}, though all inputs are finite{}",
                     name_of(result.type), hint_on_range(result.type));
  }
}

void print_run(const Json& report) {
  print_device(report["device"]);
  print_files(report["files"]);
  print_product(report["product"]);
  print_plan(report["plan"]);
  print_field("build",
              "{seconds:time} ({programs_built} from source, {programs_loaded} from the cache)",
              report["build"]);
  print_field("time", "{seconds:time} after warm-up (median of {calls}), {gflops:.1f} GFLOP/s",
              report);
  print_field("result",
              formatted("sum {}, Frobenius norm {}", format_number(report["result"]["sum"], 10),
                        format_number(report["result"]["norm"], 10)));
  print_findings(report);
  if (report["output"].is_null()) return;
  const char* dump = "{output}: {output_dump/order}-major {output_dump/type}, without padding";
  print_field("written", report["output_dump"].is_null() ? "{output}" : dump, report);
}

Exit run(const RunOptions& options) {
  // Bad input is the user's to mend whether or not there is a device, so the files come first.
  if (!options.map.empty()) check_map_path(options.map);
  ProductOptions asked = options.product;
  if (!asked.c.file.empty() && asked.beta == 0.0)
    throw UsageError("--initial-c has no effect without --beta");
  Files files = read_files(asked);
  const Product product = make_product(asked, files);
  if (files.a) refuse_lost_results(product, files);
  const bool dump =
      !options.output.empty() &&
      matrix_io::check_writable(options.output, product.batch()) == matrix_io::FileFormat::raw;
  const Device device(options);
  device.check(product, options.plans);
  const Workload workload = make_workload(product, asked.seed, &files);
  const Buffers buffers(device, workload);
  const auto call = buffers.call(options.plan());
  call();
  const Results results = buffers.results();
  const HostMatrix& result = results.c;
  const std::string ran = last_plan();
  const std::vector<double> times = time_calls(device, call, options.repeat);
  const HostView c = workload.view_of(result);
  const diagnosis::Findings findings = diagnosis::examine(workload.gemm(results), c);
  const reference::Verdict& verdict = findings.verdict;
  if (files.a && verdict.wrong == 0 && !product.has_extras()) refuse_overflow(workload.gemm(), c);
  if (!options.map.empty()) write_map(options.map, findings.map, result.layout);

  const bool write = !options.output.empty() && verdict.wrong == 0;
  if (write) matrix_io::write_matrix(options.output, c, files.result_axes());

  Json plan;
  if (ran != "none") {
    plan = device.explain(product, ran).at("plans").at(0);
    plan.erase("source");
  }
  const Statistics statistics = device.handle.statistics();
  const auto is_of_a_program = [](const std::string& report) {
    return report.find("\nsource:\n") != std::string::npos;
  };
  Json report{
      {"device", device.facts},
      {"files", to_json(files)},
      {"product", to_json(product)},
      {"plan", plan},
      {"build",
       {{"seconds", statistics.build_seconds},
        {"programs_built", statistics.programs_built},
        {"programs_loaded", statistics.programs_loaded},
        {"programs_failed", std::ranges::count_if(device.handle.reports(), is_of_a_program)}}},
      {"calls", times.size()},
      {"seconds", median(times)},
      {"gflops", product.flops() / median(times) * 1e-9},
      {"result", summarise(c)},
      {"output", write ? Json(options.output) : Json()},
      {"output_dump", write && dump ? Json{{"type", name_of(result.type)},
                                           {"order", result.layout.col_stride == 1 ? "row" : "col"}}
                                    : Json()}};
  report.update(to_json(findings, result.type));
  options.json ? print_json(report) : print_run(report);
  if (const auto count = report["result"]["not_finite"].get<Index>(); count > 0) {
    warn(formatted("warning: {} elements of the result are Inf or NaN{}", count,
                   hint_on_range(result.type)));
  }
  if (!options.output.empty() && !write)
    warn(options.output + " was not written, since the result is wrong");
  return exit_for(verdict);
}

}  // namespace

Command run_command() {
  return {{"run", "Multiply files or random data, and verify the result",
           "  clgemm-cli run a.npy b.npy -o c.npy\n"
           "  clgemm-cli run a.mtx a.mtx --transpose-b --type f32\n"
           "  clgemm-cli run -m 512 -n 2048 -k 768 --type bf16 --bias col --activation gelu\n"},
          add_run_flags,
          run};
}

}  // namespace clgemm::cli
