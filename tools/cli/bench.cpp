// clgemm-cli bench
#include "cli/bench/contender.hpp"
#include "cli/bench/options.hpp"
#include "cli/command.hpp"
#include "platform/process.hpp"

#include <cstdlib>

namespace clgemm::cli {
namespace bench {
namespace {

void add_peers(Names& peers, const std::string& list) {
  const Names known{"openblas", "mkl",      "onednn", "ggml", "clblast",
                    "cublas",   "cublaslt", "f32",    "bare", "none"};
  for (const std::string& name : parse_list("--against", list, known))
    if (name != "none" && !has(peers, name)) peers.push_back(name);
}

void add_flags(const Flags& flags, BenchOptions& options) {
  flags.each(
      "--against", "PEERS",
      "Any of openblas,mkl,onednn,clblast,cublas; cublaslt, for fp8 and 16 bits; ggml, for weights "
      "along k; f32, ours on the same "
      "values in f32; bare, ours without the epilogue; or none. By default none for one "
      "product, else those that suit the device",
      [&](const std::string& list) { add_peers(options.against, list); });
  flags.choice<Measure>(
      "--measure", options.measure,
      {{"throughput", Measure::throughput},
       {"latency", Measure::latency},
       {"first-call", Measure::first_call}},
      "Calls back to back (the default), each waited for, or the first with cold caches");

  flags.toggle("--all-transposes", options.all_transposes, "Four cases, with A and B each way");
  flags.toggle("--host", options.host, "Time libclgemm_blas on host arrays, transfers included");
  flags.number("--rounds", options.rounds, 1,
               "Turns for each contender (9; 5 for many routines or models)");
  flags.number("--turn-ms", options.turn_ms, 1,
               "The length of a turn (50; 10 for many routines, 20 for models)");
  add_cycle_flag(flags, options);
  add_product_flags(flags, options.product, &options.types);
  add_running_flags(flags, options, {"--plan", "--scratch-limit", "--seed"});
  add_routine_flags(flags, options);
  const Flags many = flags.under("Many shapes");
  add_shape_flags(many, options);
  many.file("--plot", options.plot, "Draw the ratio to each peer as an SVG file");
  many.file("--from", options.from, "Measure nothing: show or plot what an earlier --json printed");
  flags.excludes("--cycle", {"--routine", "--from"});
  flags.excludes("--all-transposes", {"--transpose-a", "--transpose-b", "--suite", "--shapes"});
  flags.excludes("--host", {"--measure", "--suite", "--shapes", "--routine", "--plan",
                            "--scratch-limit", "--math"});
  flags.excludes("--from", {"--host", "--suite", "--shapes", "--against", "--measure",
                            "--all-transposes", "--rounds", "--turn-ms"});
  flags.excludes("--from", {product_heading, storage_heading, running_heading, routine_heading});
}

/// The host BLAS takes its orders from the environment.
void direct_host_blas(const BenchOptions& options) {
  if (!options.device.empty()) platform::set_environment("CLGEMM_DEVICE", options.device);
  if (std::getenv("CLGEMM_BLAS_THRESHOLD") == nullptr)
    platform::set_environment("CLGEMM_BLAS_THRESHOLD", "0");
  platform::set_environment("CLGEMM_F32_MATH", "strict");
}

/// After a call, a peer's threads spin for up to 0.2 s, and the next turn waits for them. A few
/// milliseconds of it bridge the gaps between calls just as well. oneDNN would print its errors
/// among our JSON.
void direct_peers() {
  for (const auto& [variable, value] : {std::pair("GOMP_SPINCOUNT", "50000"),
                                        {"KMP_BLOCKTIME", "3"},
                                        {"OPENBLAS_THREAD_TIMEOUT", "23"},
                                        {"ONEDNN_VERBOSE", "0"}}) {
    if (std::getenv(variable) == nullptr) platform::set_environment(variable, value);
  }
}

bool may_meet_mkl(const BenchOptions& options) {
  if (options.was_given("--against")) return has(options.against, "mkl");
  return options.has_shapes() || !options.routines.empty();
}

Exit run(const BenchOptions& options) {
  direct_peers();
  if (options.host) direct_host_blas(options);
  if (options.product.alpha == 0.0) throw UsageError("with alpha 0 there is no product to time");
  check_routine_flags(options);
  if (may_meet_mkl(options)) probe_mkl();
  if (!options.routines.empty()) return time_routines(options);
  if (options.has_shapes() && options.measure == Measure::first_call)
    throw UsageError("--measure first-call is for one product, not for --suite or --shapes");
  if (options.has_shapes() || !options.from.empty()) return time_shapes(options);
  if (!options.plot.empty()) throw UsageError("--plot needs --suite, --shapes or --from");
  return time_product(options);
}

}  // namespace
}  // namespace bench

Command bench_command() {
  return {
      {"bench", "Time a product, many shapes, or any routine of BLAS, beside other libraries",
       "  clgemm-cli bench -m 2048 -n 2048 -k 2048 --against openblas,clblast --all-transposes\n"
       "  clgemm-cli bench -m 4096 -n 4096 -k 4096 --plan tiled --plan plain --against cublas\n"
       "  clgemm-cli bench -m 16 -n 16 -k 16 --measure latency\n"
       "  clgemm-cli bench -m 8192 -n 8192 -k 8192 --host --against openblas\n"
       "  clgemm-cli bench --suite cpu --type f64 --plot cpu.svg\n"
       "  clgemm-cli bench --suite drawn --seed 7 --type bf16 --rounds 3\n"
       "  clgemm-cli bench --suite drawn --against mkl,onednn,openblas --turn-ms 5\n"
       "  clgemm-cli bench -m 1 -n 14336 -k 4096 --b-type q4_k --against f32 --cycle 512M\n"
       "  clgemm-cli bench --suite models --seed 7 --parts q4_0-m1,fp8\n"
       "  clgemm-cli bench --shapes mine.csv --against cublas --json > mine.json\n"
       "  clgemm-cli bench --from mine.json --plot mine.svg\n"
       "  clgemm-cli bench --routine trsm -n 1024 --side right --triangle upper\n"
       "  clgemm-cli bench --routine level3,gemv --type f32,f64\n"},
      bench::add_flags,
      bench::run};
}

}  // namespace clgemm::cli
