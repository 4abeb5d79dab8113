// clgemm-cli devices
#include "cli/command.hpp"
#include "cli/device.hpp"

namespace clgemm::cli {
namespace {

void add_no_flags(const Flags&, Options&) {}

void print_listed_device(const Json& device) {
  print("{}{}\n", format_members("{number}: {name}", device),
        device["default"] ? " (default)" : "");
  print_field("  kind",
              "{kind}, {compute_units} compute units, groups of up to {max_group_size} items",
              device);
  if (device["kind"] == "gpu") {
    print_field("  parts",
                "{multiprocessors} multiprocessors; matrix unit: {matrix_unit}; i8 dot product: "
                "{dot_product}",
                device);
  }
  if (!device["instructions"].empty()) print_field("  uses", "{instructions: }", device);
  print_field("  driver", "{platform} {driver}; {version}", device);
  print_field(
      "  memory",
      "{global_memory:bytes}, at most {max_allocation:bytes} a buffer; {local_memory:bytes} local",
      device);
  print_field("  queues", device["out_of_order_queues"] ? "in order and out of order" : "in order");
  print_field("  types", device["usable"] ? "{types: }" : "none: {why_unusable}", device);
}

Exit show_devices(const Options& options) {
  const cl::Device chosen = chosen_device(options);
  Json devices = Json::array();
  for (auto* const device : list_devices()) {
    devices.push_back({{"number", devices.size()}, {"default", device == chosen()}});
    devices.back().update(Json::parse(describe_device(device)));
    if (!options.json) print_listed_device(devices.back());
  }
  if (options.json) print_json({{"devices", devices}});
  return Exit::success;
}

}  // namespace

Command devices_command() {
  return {{"devices", "List the devices, what they support, and the default",
           "  clgemm-cli devices\n"
           "  clgemm-cli devices --json\n"},
          add_no_flags,
          show_devices};
}

}  // namespace clgemm::cli
