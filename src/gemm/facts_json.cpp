#include "gemm/facts_json.hpp"

#include "gemm/tuning/json_fields.hpp"

#include <algorithm>

namespace clgemm::engine {
namespace {

/// The values that a number may have. They leave the planner's products within 64 bits.
struct Bounds {
  Index least, most;
};

/// An enumeration's, in its order.
using ValueNames = std::initializer_list<std::string_view>;

/// Marks a fact that only CPUs have, and that files may leave out.
struct IfPresent {};

/// Calls visit(key, member) for each fact, with any of those three that it has.
void each_fact(auto& device, auto&& visit) {
  constexpr Bounds units{1, 1 << 16}, items{1, 1 << 30}, memory{1, Index{1} << 50};
  visit("name", device.name);
  visit("kind", device.kind, ValueNames{"cpu", "gpu", "other"});
  visit("vendor", device.vendor);
  visit("version", device.version);
  visit("driver", device.driver);
  visit("platform", device.platform);
  visit("platform_version", device.platform_version);
  visit("why_unusable", device.why_unusable);
  visit("architecture", device.architecture);
  visit("compute_units", device.reported_units, units);
  visit("multiprocessors", device.compute_units, units);
  visit("max_group_size", device.max_group_size, items);
  visit("max_group_extents", device.max_group_extents, items);
  visit("sub_group_size", device.sub_group_size, Bounds{0, 1 << 12});
  visit("vector_width", device.vector_width, Bounds{0, 1 << 12});
  visit("sm_version", device.sm_version, Bounds{0, 1 << 12});
  visit("local_memory", device.local_memory, Bounds{0, Index{1} << 32});
  visit("emulates_local_memory", device.emulates_local_memory);
  visit("global_memory", device.global_memory, memory);
  visit("max_allocation", device.max_allocation, memory);
  visit("f16", device.has_f16);
  visit("f64", device.has_f64);
  visit("fma", device.has_fma);
  visit("dot_product", device.dot_product, ValueNames{"none", "khronos", "amd", "arm"});
  visit("matrix_unit", device.matrix_unit,
        ValueNames{"none", "wmma_gfx11", "wmma_gfx12", "mfma", "xmx"});
  visit("out_of_order_queues", device.has_out_of_order_queues);
  visit("loop_limit", device.loop_limit, Bounds{0, INT32_MAX});
  visit("needs_widest_grid_first", device.needs_widest_grid_first);
  visit("instructions", device.instructions, IfPresent{});
  visit("processor", device.processor, IfPresent{});
}

struct FactWriter {
  Json* json;

  void operator()(const char* key, const auto& value, Bounds = {}) const { (*json)[key] = value; }
  void operator()(const char* key, const auto& value, IfPresent) const { (*json)[key] = value; }
  void operator()(const char* key, auto value, ValueNames names) const {
    (*json)[key] = std::data(names)[static_cast<std::size_t>(value)];
  }
};

class FactReader {
 public:
  explicit FactReader(const Json& json) : fields_(json) {}

  void operator()(const char* key, std::string& text) const { text = with(key).text(key); }
  void operator()(const char* key, bool& flag) const { flag = with(key).flag(key); }

  void operator()(const char* key, auto& value, IfPresent) const {
    if (fields_.has(key)) (*this)(key, value);
  }

  void operator()(const char* key, std::set<std::string, std::less<>>& names) const {
    const Json& list = with(key).list(key);
    if (!std::ranges::all_of(list, &Json::is_string))
      throw std::runtime_error(formatted(R"("{}" must be a list of strings)", key));
    for (const Json& name : list) names.insert(name.get<std::string>());
  }

  template <std::integral Number>
  void operator()(const char* key, Number& number, Bounds bounds) const {
    const Json& value = with(key).get(key, &Json::is_number_integer, "a whole number");
    number = static_cast<Number>(within(bounds, key, value));
  }

  void operator()(const char* key, std::array<Index, 3>& numbers, Bounds bounds) const {
    const Json& list = with(key).list(key);
    if (list.size() != 3 || !std::ranges::all_of(list, &Json::is_number_integer))
      throw std::runtime_error(formatted(R"("{}" must be three whole numbers)", key));
    for (std::size_t i = 0; i < 3; ++i) numbers[i] = within(bounds, key, list[i]);
  }

  template <class Enum>
  void operator()(const char* key, Enum& value, ValueNames names) const {
    const auto* const found = std::ranges::find(names, with(key).text(key));
    if (found == names.end())
      throw std::runtime_error(formatted(R"("{}" must be one of {})", key, joined(names, ", ")));
    value = static_cast<Enum>(found - names.begin());
  }

 private:
  const Fields& with(const char* key) const {
    if (!fields_.has(key)) throw std::runtime_error(formatted(R"("{}" is missing)", key));
    return fields_;
  }

  static Index within(Bounds bounds, const char* key, const Json& value) {
    if (const Index number = value; number >= bounds.least && number <= bounds.most) return number;
    throw std::runtime_error(formatted(R"("{}" must be from {} to {}, not {})", key, bounds.least,
                                       bounds.most, value.dump()));
  }

  Fields fields_;
};

const Json& facts_within(const Json& document) {
  if (!document.is_object()) throw std::runtime_error("they must be an object");
  if (document.contains("device")) return document["device"];
  if (!document.contains("devices")) return document;
  const Json& devices = Fields(document).list("devices");
  if (devices.size() == 1) return devices.front();
  throw std::runtime_error(formatted(R"("devices" must hold one device, not {})", devices.size()));
}

}  // namespace

std::string write_facts(const DeviceFacts& device) {
  Json json;
  each_fact(device, FactWriter{&json});
  // These two follow from the others, and are not read back.
  json["usable"] = device.usable();
  json["types"] = Json::array();
  for (const Type type : input_types) {
    if (device.usable() && device.supports(type)) json["types"].push_back(name_of(type));
  }
  return dumped(json);
}

DeviceFacts read_facts(const std::string& json) try {
  const Json document = parsed(json);
  DeviceFacts device;
  each_fact(device, FactReader(facts_within(document)));
  return device;
} catch (const std::runtime_error& error) {
  throw Error(Status::invalid_argument, formatted("the facts of the device: {}", error.what()));
}

}  // namespace clgemm::engine
