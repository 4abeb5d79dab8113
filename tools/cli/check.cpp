// clgemm-cli check
#include "cli/check/judge.hpp"
#include "cli/check/printing.hpp"
#include "cli/command.hpp"
#include "cli/report.hpp"

namespace clgemm::cli {
namespace {

/// A blur from which a right verdict means little.
constexpr double notable_blur = 0.01;

struct CheckOptions : Options {
  std::string result, map;
};

void add_check_flags(const Flags& flags, CheckOptions& options) {
  flags.file("A", options.product.a.file, "A .npy, Matrix Market, text table or raw dump");
  flags.file("B", options.product.b.file, "Likewise");
  flags.file("C", options.result, "The result to check");
  flags.file("--initial-c", options.product.c.file,
             "What C held before: beta scales it, and it shows what was not written");
  flags.file("--pre-activation-file", options.product.pre_activation_file,
             "A second result to check: what the activation was given");
  add_map_flag(flags, options.map);
  add_product_flags(flags, options.product);
  add_reading_flags(flags, options.product);
}

Json digits_of(const check::Judgement& judgement) {
  const reference::Slack& slack = judgement.slack;
  if (!check::any(slack)) return {};
  return {{"of_size", number(slack.of_size)},
          {"of_result", number(slack.of_result)},
          {"absolute", number(slack.absolute)},
          {"of_typical_element", number(judgement.blur)}};
}

void print_check(const Json& report) {
  print_files(report["files"]);
  print_product(report["product"]);
  for (const Json& assumption : report["assumptions"]) print_field("assumed", text(assumption));
  if (const Json& digits = report["digits"]; !digits.is_null()) {
    print_field("digits", formatted("the files' digits widened the bound by {} of a typical "
                                    "element; .npy files, raw dumps or %.17g give a sharper check",
                                    format_number(digits["of_typical_element"], 2)));
  }
  print_findings(report);
}

Exit check_result(const CheckOptions& options) try {
  if (options.result.empty()) throw UsageError("give three files: A, B and the C to check");
  if (!options.map.empty()) check_map_path(options.map);
  ProductOptions asked = options.product;
  Files files = read_files(asked, options.result);
  const check::Judgement judgement = check::judge(asked, files);
  const Product& product = judgement.product;
  if (!options.map.empty()) write_map(options.map, judgement.findings.map, product.c.layout);

  Json report{{"files", to_json(files)},
              {"product", to_json(product)},
              {"assumptions", judgement.assumptions},
              {"digits", digits_of(judgement)}};
  report.update(to_json(judgement.findings, product.c.type));
  options.json ? print_json(report) : print_check(report);
  if (judgement.findings.verdict.right() && judgement.blur > notable_blur) {
    warn(
        formatted("warning: the files have so few digits that errors of {:.0f}% of a typical "
                  "element would pass",
                  100 * judgement.blur));
  }
  return exit_for(judgement.findings.verdict);
} catch (const std::bad_alloc&) {
  throw UsageError("the matrices do not fit in the host's memory");
}

}  // namespace

Command check_command() {
  return {
      {"check", "Compare someone's C with A * B, and explain it if it is wrong; needs no device",
       "  clgemm-cli check a.npy b.npy c.npy --map errors.png\n"
       "  clgemm-cli check a.bin b.bin c.bin --type f32 -m 64 -n 48 -k 32 --order col\n"
       "  clgemm-cli check a.csv b.csv c.csv --transpose-b --beta 1 --initial-c c0.csv\n"
       "  clgemm-cli check x.npy w.npy y.npy --b-type q4_k\n"
       "  clgemm-cli check a.npy b.npy c.npy --type e4m3 --a-scales-file sa.npy --b-scales-file "
       "sb.npy\n"},
      add_check_flags,
      check_result};
}

}  // namespace clgemm::cli
