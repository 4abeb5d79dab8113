// clgemm-cli kernel
#include "cli/device.hpp"
#include "cli/report.hpp"
#include "core/text.hpp"

namespace clgemm::cli {

Exit kernel_command(const Options& options) {
  const Product product = make_product(options.product);
  const Device device(options);
  const Json explanation = device.explain(product, options.plan());

  Json report{{"device", device.facts},
              {"product", to_json(product)},
              {"plan", nullptr},
              {"fallbacks", Json::array()},
              {"declined", explanation["declined"]}};
  for (const Json& plan : explanation["plans"]) {
    if (report["plan"].is_null()) {
      report["plan"] = plan;
      if (options.no_source) report["plan"].erase("source");
    } else {
      report["fallbacks"].push_back(plan["name"]);
    }
  }
  if (options.json) {
    print_json(report);
    return Exit::success;
  }
  print_device(report["device"]);
  print_product(report["product"]);
  print_plan(report["plan"]);
  for (const Json& name : report["fallbacks"]) print_field("fallback", text(name));
  for (const Json& refusal : report["declined"]) {
    const std::string name = text(refusal["name"]);
    const std::string reason = text(refusal["reason"]);
    print_field("declined", reason.starts_with(name) ? reason : formatted("{}: {}", name, reason));
  }
  if (report["plan"].contains("source")) print("\n{}", text(report["plan"]["source"]));
  return Exit::success;
}

}  // namespace clgemm::cli
