// Many shapes in one run. The JSON report is the record; the table and the plot are made from it.
#include "cli/bench/measures.hpp"
#include "cli/bench/scores.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "matrix_io/input_file.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/output_file.hpp"
#include "matrix_io/text.hpp"
#include "runtime/settings.hpp"

namespace clgemm::cli {
namespace {

Json to_json(const Shape& shape) {
  return {{"name", shape.name},
          {"m", shape.m},
          {"n", shape.n},
          {"k", shape.k},
          {"transpose_a", shape.transpose_a},
          {"transpose_b", shape.transpose_b},
          {"batch", shape.batch}};
}

Shape read_shape(const Json& shape) {
  return {text(shape.at("name")),
          shape.at("m").get<Index>(),
          shape.at("n").get<Index>(),
          shape.at("k").get<Index>(),
          shape.at("transpose_a").get<bool>(),
          shape.at("transpose_b").get<bool>(),
          shape.at("batch").get<Index>()};
}

Scores::Result read_result(const Json& result) {
  const auto figure = [&](const char* key) -> std::optional<double> {
    if (!result.contains(key)) return std::nullopt;
    const auto value = result[key].get<double>();
    if (value <= 0) throw std::invalid_argument(formatted("{} is {}", key, value));
    return value;
  };
  return {figure("seconds"),
          figure("gflops"),
          figure("speedup"),
          is_wrong(result),
          result.contains("tuned_for"),
          text(result.at(result.contains("skipped") ? "skipped" : "detail"))};
}

Scores::Row read_row(const Json& one, std::size_t peers) {
  const bool ran = one.contains("results");
  Scores::Row row{read_shape(one.at("shape")), read_result(ran ? one["results"].at(0) : one)};
  for (std::size_t i = 1; i <= peers; ++i)
    row.peers.push_back(ran ? read_result(one["results"].at(i)) : Scores::Result{});
  return row;
}

Scores read_scores(const Json& report) {
  const Json& device = report.at("device");
  Scores scores{
      .device = text(device.at("name")),
      .driver = text(device.at("platform")) + " " + text(device.at("driver")),
      .product = text(report.at("description")),
      .version = text(report.at("version")),
      .tuning_file = report.at("tuning_file").is_null() ? "" : text(report["tuning_file"])};
  int plans = 1;
  for (const Json& peer : report.at("peers")) {
    std::string name = text(peer.at("name"));
    if (name == "clgemm") name = formatted("plan {}", ++plans);
    if (peer.contains("skipped")) {
      scores.missing.push_back({name, text(peer["skipped"])});
    } else {
      scores.peers.push_back({name, text(peer.at("detail"))});
    }
  }
  for (const Json& one : report.at("cases"))
    scores.rows.push_back(read_row(one, scores.peers.size()));
  return scores;
}

void add_summaries(Json& peers, const Scores& scores) {
  std::size_t number = 0;
  for (Json& peer : peers) {
    if (peer.contains("skipped")) continue;
    const auto summary = scores.summary(number++);
    peer["shapes"] = summary ? summary->shapes : 0;
    peer["geometric_mean"] = summary ? Json(summary->geometric_mean) : Json();
    peer["worst"] =
        summary ? Json{{"shape", summary->worst_shape}, {"speedup", summary->worst}} : Json();
  }
}

void check_plot_path(const std::filesystem::path& path) {
  if (matrix_io::lower_case(path.extension().string()) != ".svg")
    throw UsageError(
        formatted("--plot writes SVG, so its file ends in .svg, unlike {}", path.string()));
  matrix_io::check_output(path);
}

void check_plot_peers(const Scores& scores) {
  if (!scores.peers.empty()) return;
  std::string message = "--plot needs a peer to compare with";
  for (const auto& [name, cause] : scores.missing) message += formatted("; {}: {}", name, cause);
  throw UsageError(message);
}

/// It does not throw, since the figures are still worth printing.
Exit write_plot(const std::string& path, const Scores& scores) {
  try {
    matrix_io::write_output(path, [&](platform::AtomicFile& file) { file.write(plot(scores)); });
    return Exit::success;
  } catch (const matrix_io::FileError& error) {
    warn(error.what());
    return Exit::bad_input;
  }
}

struct Outcome {
  Json report;
  Scores scores;
  Exit exit = Exit::success;
};

Outcome measure(BenchOptions options) {
  const std::vector<ListedProduct> products = products_of(options, "time");
  std::vector<Shape> shapes(products.size());
  std::ranges::transform(products, shapes.begin(), [](const ListedProduct& listed) {
    const ProductOptions& at = listed.options;
    return Shape{listed.name, *at.m, *at.n, *at.k, at.a.transpose, at.b.transpose, *at.batch};
  });
  // What is wrong at any size is said once, and at once.
  ProductOptions small = options.product;
  small.m = small.n = small.k = 2;
  const Product sample = make_product(small);
  const Device device(options);
  device.explain(sample, "");
  const std::string tuning_file = runtime::Settings::from_environment().tuning_file;
  std::error_code unreachable;
  if (!options.against) options.against = usual_peers(device.facts);
  std::vector<Entrant> entrants = entrants_of(options);

  Outcome outcome{{{"version", clgemm_version()},
                   {"tuning_file",
                    std::filesystem::exists(tuning_file, unreachable) ? Json(tuning_file) : Json()},
                   {"device", device.facts},
                   {"description", format_arithmetic(to_json(sample))},
                   {"peers", call_roll(entrants, device)},
                   {"cases", Json::array()}}};
  auto& [report, scores, exit] = outcome;
  scores = read_scores(in_utf8(report));
  if (!options.plot.empty()) check_plot_peers(scores);
  Table table(scores, shapes, table_stream(options));

  std::vector<Failure> failures;
  for (const Shape& shape : shapes) {
    Json one{{"shape", to_json(shape)}};
    try {
      const Workload workload =
          make_workload(products[&shape - shapes.data()].options,
                        [&](const Product& product) { device.check(product, {options.plan()}); });
      one.update(race(device, workload, entrants, options));
    } catch (...) {
      const Failure& failure = failures.emplace_back(current_failure());
      one["skipped"] = failure.what();
      if (failure.exit == Exit::device_failure) exit = failure.exit;
    }
    report["cases"].push_back(one);
    table.print_row(scores.rows.emplace_back(read_row(in_utf8(one), scores.peers.size())));
  }
  if (failures.size() == shapes.size())
    throw Failure(failures[0].exit, formatted("no shape could be run: {}", failures[0].what()));
  table.print_summary();
  add_summaries(report["peers"], scores);
  if (const Exit verdict = verdict_on(report["cases"]); verdict != Exit::success) exit = verdict;
  return outcome;
}

Outcome recall(const BenchOptions& options) {
  matrix_io::InputFile file(options.from);
  Outcome outcome;
  try {
    constexpr std::size_t longest = 1 << 26;
    outcome.report =
        Json::parse(file.take(std::min<std::size_t>(file.bytes_left().value_or(longest), longest)));
    outcome.scores = read_scores(outcome.report);
    outcome.exit = verdict_on(outcome.report["cases"]);
  } catch (const std::exception& error) {
    file.fail(formatted("this is not what bench --json prints for --suite or --shapes: {}",
                        error.what()));
  }
  if (!options.plot.empty()) check_plot_peers(outcome.scores);
  std::vector<Shape> shapes(outcome.scores.rows.size());
  std::ranges::transform(outcome.scores.rows, shapes.begin(), &Scores::Row::shape);
  Table table(outcome.scores, shapes, table_stream(options));
  for (const Scores::Row& row : outcome.scores.rows) table.print_row(row);
  table.print_summary();
  return outcome;
}

}  // namespace

Exit bench_shapes(const BenchOptions& options) {
  if (!options.plot.empty()) check_plot_path(options.plot);
  const auto [report, scores, exit] = options.from.empty() ? measure(options) : recall(options);
  if (options.json) print_json(report);
  const Exit plotted = options.plot.empty() ? Exit::success : write_plot(options.plot, scores);
  return exit == Exit::success ? plotted : exit;
}

}  // namespace clgemm::cli
