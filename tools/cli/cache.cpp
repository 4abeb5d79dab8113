// clgemm-cli cache
#include "cli/command.hpp"
#include "cli/device.hpp"
#include "cli/failure.hpp"
#include "cli/product_list.hpp"
#include "cli/report.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/settings.hpp"

namespace clgemm::cli {
namespace {

using runtime::DiskCache;

enum class Action { show, fill, clear };

struct CacheOptions : ListOptions {
  Action action = Action::show;
};

void add_cache_flags(const Flags& flags, CacheOptions& options) {
  flags.choice<Action>("ACTION", options.action,
                       {{"show", Action::show}, {"fill", Action::fill}, {"clear", Action::clear}},
                       "List the cache (the default), build programs into it, or empty it");
  add_list_flags(flags, options);
  add_running_flags(flags, options, {"--plan", "--scratch-limit", "--seed", "--out-of-order"});
}

Json describe_entries(const std::vector<DiskCache::Entry>& entries, const DiskCache& cache) {
  const auto if_known = [](const std::string& words) {
    return words.empty() ? Json() : Json(words);
  };
  Json listed = Json::array();
  std::uintmax_t bytes = 0;
  for (const auto& [path, size, label] : entries) {
    listed.push_back({{"kind", DiskCache::kind_names.at(static_cast<std::size_t>(label.kind))},
                      {"file", path.string()},
                      {"bytes", size},
                      {"device", if_known(label.device)},
                      {"description", if_known(label.description)}});
    bytes += size;
  }
  return {{"folder", cache.folder().string()}, {"bytes", bytes}, {"entries", listed}};
}

void show_cache(const DiskCache& cache, const CacheOptions& options) {
  Json report = describe_entries(cache.entries(), cache);
  const std::optional<std::string> obstacle = cache.why_unusable();
  report.update(
      {{"limit", DiskCache::default_limit}, {"unusable", obstacle ? Json(*obstacle) : Json()}});
  if (options.json) return print_json(report);

  print_field("folder", text(report["folder"]));
  if (obstacle) print_field("unusable", *obstacle);
  print_field("holds", "{entries:count} entries, {bytes:bytes} of at most {limit:bytes}", report);
  std::optional<Json> device;
  for (const Json& entry : report["entries"]) {
    if (!device || *device != entry["device"]) {
      device = entry["device"];
      print("\n");
      print_field("device", device->is_null() ? "unknown" : text(*device));
    }
    const Json& about = entry[entry["description"].is_null() ? "file" : "description"];
    print_field(text(entry["kind"]),
                formatted("{:>9}  {}", format_bytes(entry["bytes"]), text(about)));
    if (entry["kind"] == "report") print_field("", formatted("{:>9}  {}", "", text(entry["file"])));
  }
}

void clear_cache(const DiskCache& cache, const CacheOptions& options) {
  const Json report = describe_entries(cache.clear(), cache);
  if (options.json) return print_json(report);
  print_field("folder", text(report["folder"]));
  print_field("removed", "{entries:count} entries, {bytes:bytes}", report);
}

/// The library would bypass a folder that it cannot use, and the builds would be lost.
void make_ready(const DiskCache& cache) {
  std::optional<std::string> obstacle = cache.why_unusable();
  try {
    if (!obstacle) return cache.check_usable();
  } catch (const std::runtime_error& error) {
    obstacle = error.what();
  }
  throw UsageError("the cache cannot be filled: {}", *obstacle);
}

/// A program does not depend on exact sizes. This is the smallest product found that has the plan's
/// very source; at worst, the product itself.
ProductOptions stand_in(const Device& device, const ProductOptions& product, const Json& plan) {
  // A standby is a second program, chosen by size, whose source the plan does not show.
  for (const Json& launch : plan["launches"])
    if (launch["kernel"] == "standby") return product;
  for (const Index limit : {64, 256, 1024, 4096}) {
    Extents extents = extents_of(product);
    for (Index& extent : extents) extent = std::min(extent, aligned_like(extent, limit));
    extents.back() = std::min<Index>(extents_of(product).back(), 16);
    ProductOptions small = resized(product, extents);
    if (device.source_of(small, plan["name"]) == plan["source"]) return small;
  }
  return product;
}

void run_once(const Device& device, const ProductOptions& product, const std::string& plan) {
  const Workload workload = device.random_workload(product);
  const Buffers buffers(device, workload);
  buffers.call(plan)();
  device.queue.finish();
}

/// Has the library hold the product's race and look for spills, on a smaller product if one shares
/// them. Halving keeps a product in its class, once that is as large as a race can be.
void settle_plan(const Device& device, const ProductOptions& product) {
  const auto state = [&](const ProductOptions& of) {
    const Json explanation = device.explain(make_product(of), "");
    return Json{explanation["feedback"], explanation["plans"][0]["source"]};
  };
  if (device.explain(make_product(product), "")["settled"]) return;
  const Json own = state(product);
  for (const Index limit : {1024, 4096, 16384}) {
    Extents extents = extents_of(product);
    for (Index& extent : extents)
      while (extent > limit) extent = aligned_like(extent, extent / 2 - alignment_period + 1);
    if (const ProductOptions small = resized(product, extents); state(small) == own)
      return run_once(device, small, "");
  }
  run_once(device, product, "");
}

/// Runs the plans in the library's order, or the one forced, and returns the first that works.
/// Null, if there is nothing to compute.
Json build_programs(const Device& device, const ProductOptions& product,
                    const std::string& forced) {
  if (forced.empty()) settle_plan(device, product);
  const Json plans = device.explain(make_product(product), forced)["plans"];
  for (const Json& plan : plans) {
    try {
      run_once(device, stand_in(device, product, plan), plan["name"]);
      return plan["name"];
    } catch (const Error& error) {
      if (error.status() != Status::build_failed || &plan == &plans.back()) throw;
    }
  }
  return {};
}

Exit fill_cache(const DiskCache& cache, const CacheOptions& options) {
  const auto products = products_of(options, "build");
  make_ready(cache);
  const Device device(options);
  if (!options.json) {
    print_device(device.facts);
    print_field("folder", cache.folder().string());
  }

  Exit exit = Exit::success;
  Json listed = Json::array();
  for (const auto& [name, product, calls] : products) {
    Json entry{{"name", name}};
    std::string outcome;
    try {
      const std::uint64_t before = device.handle.statistics().programs_built;
      const Json plan = build_programs(device, product, options.plan());
      const std::uint64_t built = device.handle.statistics().programs_built - before;
      entry.update({{"plan", plan}, {"programs_built", built}});
      outcome = formatted("{:<7} {}", built > 0 ? "built" : "cached",
                          plan.is_null() ? "none" : text(plan));
    } catch (...) {
      if (products.size() == 1) throw;
      const Failure failure = current_failure();
      exit = std::max(exit, failure.exit);
      entry["skipped"] = failure.what();
      outcome = formatted("skipped {}", failure.what());
    }
    listed.push_back(entry);
    if (!options.json) print_at_once(stdout, formatted("{:<20} {}", name, outcome));
  }

  const Statistics all = device.handle.statistics();
  const Json report{{"device", device.facts},
                    {"folder", cache.folder().string()},
                    {"products", listed},
                    {"programs_built", all.programs_built},
                    {"programs_loaded", all.programs_loaded},
                    {"seconds", all.build_seconds}};
  const char* sum =
      "{programs_built} built and {programs_loaded} found in the cache, in {seconds:time}";
  options.json ? print_json(report) : print_field("programs", sum, report);
  return exit;
}

Exit manage_cache(const CacheOptions& options) {
  const DiskCache cache(runtime::Settings::from_environment().cache_folder);
  if (options.action == Action::fill) return fill_cache(cache, options);
  if (!options.own_flags.empty())
    throw UsageError("{} is for cache fill only", options.own_flags.front());
  try {
    options.action == Action::show ? show_cache(cache, options) : clear_cache(cache, options);
  } catch (const std::filesystem::filesystem_error& error) {
    throw UsageError("{}: {}", error.path1().string(), error.code().message());
  }
  return Exit::success;
}

}  // namespace

Command cache_command() {
  return {{"cache", "Show, fill or clear the cache of built programs",
           "  clgemm-cli cache\n"
           "  clgemm-cli cache fill -m 512 -n 2048 -k 768 --type bf16\n"
           "  clgemm-cli cache fill --suite cpu\n"
           "  clgemm-cli cache fill --log calls.log\n"
           "  clgemm-cli cache clear\n"},
          add_cache_flags,
          manage_cache};
}

}  // namespace clgemm::cli
