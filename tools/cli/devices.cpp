// clgemm-cli devices
#include "cli/command.hpp"
#include "cli/memory.hpp"
#include "cli/report.hpp"
#include "core/text.hpp"

#include <clgemm/clgemm.hpp>

namespace clgemm::cli {
namespace {

void add_flags(const Flags&, Options&) {}

void print_entry(const Json& device) {
  print("{}: {}{}\n", device["number"].get<int>(), text(device["name"]),
        device["default"].get<bool>() ? " (default)" : "");
  print_field("  kind", formatted("{}, {} compute units, groups of up to {} items",
                                  text(device["kind"]), device["compute_units"].get<Index>(),
                                  device["max_group_size"].get<Index>()));
  print_field("  driver", formatted("{} {}; {}", text(device["platform"]), text(device["driver"]),
                                    text(device["version"])));
  print_field("  memory", formatted("{}, at most {} a buffer; {} local",
                                    format_bytes(device["global_memory"].get<Index>()),
                                    format_bytes(device["max_allocation"].get<Index>()),
                                    format_bytes(device["local_memory"].get<Index>())));
  print_field("  queues",
              device["out_of_order_queues"].get<bool>() ? "in order and out of order" : "in order");
  print_field("  types", device["usable"].get<bool>()
                             ? joined(device["types"].get<std::vector<std::string>>(), " ")
                             : "none: " + text(device["why_unusable"]));
}

Exit list(const Options& options) {
  make_room_for_drivers();
  auto* const chosen = select_device(options.device);
  Json devices = Json::array();
  for (auto* const device : list_devices()) {
    Json entry{{"number", devices.size()}, {"default", device == chosen}};
    entry.update(Json::parse(describe_device(device)));
    devices.push_back(entry);
  }
  if (options.json) {
    print_json({{"devices", devices}});
  } else {
    for (const Json& device : devices) print_entry(device);
  }
  return Exit::success;
}

}  // namespace

Command devices_command() {
  return {{"devices", "List the devices, what they support, and the default",
           "  clgemm-cli devices\n"
           "  clgemm-cli devices --json\n"},
          add_flags,
          list};
}

}  // namespace clgemm::cli
