// clgemm-cli devices
#include "cli/command.hpp"
#include "cli/memory.hpp"
#include "cli/report.hpp"

#include <clgemm/clgemm.hpp>

namespace clgemm::cli {
namespace {

void add_no_flags(const Flags&, Options&) {}

void print_listed_device(const Json& device) {
  const auto bytes = [&](const char* key) { return format_bytes(device[key]); };
  print("{}{}\n", format_members("{number}: {name}", device),
        device["default"] ? " (default)" : "");
  print_field(
      "  kind",
      format_members(
          "{kind}, {compute_units} compute units, groups of up to {max_group_size} items", device));
  print_field("  driver", format_members("{platform} {driver}; {version}", device));
  print_field("  memory", formatted("{}, at most {} a buffer; {} local", bytes("global_memory"),
                                    bytes("max_allocation"), bytes("local_memory")));
  print_field("  queues", device["out_of_order_queues"] ? "in order and out of order" : "in order");
  print_field("  types", device["usable"] ? joined(device["types"].get<Names>(), " ")
                                          : "none: " + text(device["why_unusable"]));
}

Exit show_devices(const Options& options) {
  make_room_for_drivers();
  auto* const chosen = select_device(options.device);
  Json devices = Json::array();
  for (auto* const device : list_devices()) {
    devices.push_back({{"number", devices.size()}, {"default", device == chosen}});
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
