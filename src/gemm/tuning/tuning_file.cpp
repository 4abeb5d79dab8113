#include "gemm/tuning/tuning_file.hpp"

#include "core/text.hpp"
#include "gemm/tuning/json_fields.hpp"
#include "platform/atomic_file.hpp"
#include "platform/files.hpp"

#include <algorithm>
#include <fstream>

namespace clgemm::engine {
namespace {

namespace fs = std::filesystem;

constexpr const char* format_name = "clgemm-tuning";
constexpr int format_version = 1;
constexpr const char *plain_list = "gemm", *extended_list = "extended_gemm";

Record to_record(const Json& entry) {
  const Fields fields(entry);
  return {described_problem(entry), fields.text("plan"),
          fields.has("seconds") ? fields.seconds("seconds") : 0,
          fields.has("model_plan") ? fields.text("model_plan") : "",
          fields.has("model_seconds") ? fields.seconds("model_seconds") : 0};
}

Json to_entry(const Record& record) {
  // Further digits would be noise.
  const auto rounded = [](double seconds) { return Json::parse(formatted("{:.3e}", seconds)); };
  Json entry = describe(record.problem);
  entry["plan"] = record.plan;
  entry["seconds"] = rounded(record.seconds);
  entry["model_plan"] = record.model_plan;
  entry["model_seconds"] = rounded(record.model_seconds);
  return entry;
}

/// An object of a few plain values takes one line.
std::string laid_out(const Json& json, const std::string& margin = "\n") {
  if (json.is_number_float()) return formatted("{}", json.get<double>());
  if (json.is_primitive() || json.empty()) return dumped(json);
  const bool one_line = json.size() <= 4 && std::all_of(json.begin(), json.end(), [](auto& value) {
                          return value.is_primitive();
                        });
  const std::string inner = one_line ? " " : margin + "  ";
  std::vector<std::string> members;
  for (const auto& member : json.items()) {
    const std::string key = json.is_object() ? dumped(member.key()) + ": " : "";
    members.push_back(inner + key + laid_out(member.value(), inner));
  }
  return (json.is_object() ? "{" : "[") + joined(members, ",") + (one_line ? " " : margin) +
         (json.is_object() ? "}" : "]");
}

/// The whole file, checked down to the lists of records.
Json load(const fs::path& path) {
  std::error_code unknown;
  const fs::file_status status = fs::status(path, unknown);
  if (status.type() == fs::file_type::not_found || fs::is_character_file(status) ||
      fs::file_size(path, unknown) == 0)
    return {{"format", format_name}, {"version", format_version}, {"devices", Json::array()}};

  std::ifstream stream;
  if (fs::is_regular_file(status)) stream.open(path, std::ios::binary);
  if (!stream.is_open())
    throw std::runtime_error(formatted("the tuning file {} cannot be read", path.string()));
  Index version = 0;
  try {
    Json document = parsed({std::istreambuf_iterator<char>(stream), {}});
    const Fields fields(document);
    if (fields.text("format") != format_name)
      throw std::runtime_error(formatted(R"("format" must be "{}")", format_name));
    version = fields.count("version");
    if (version <= format_version) {
      for (const Json& section : fields.list("devices")) {
        const Fields device(section);
        device.text("name"), device.text("platform"), device.count("compute_units");
        for (const char* list : {plain_list, extended_list})
          if (device.has(list)) device.list(list);
      }
      return document;
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        formatted("the tuning file {} is damaged: {}", path.string(), error.what()));
  }
  throw std::runtime_error(
      formatted("the tuning file {} is of version {}, but this library reads up to version {}",
                path.string(), version, format_version));
}

/// Adds the list if there is none.
Json& entries_of(const TunedDevice& device, const char* list, Json& document) {
  Json& sections = document["devices"];
  // Drivers' names need not be UTF-8, and are compared as they would be written.
  auto section = std::find_if(sections.begin(), sections.end(), [&](const Json& known) {
    return dumped(known["name"]) == dumped(device.name) &&
           dumped(known["platform"]) == dumped(device.platform) &&
           known["compute_units"] == device.compute_units;
  });
  if (section == sections.end()) {
    section = sections.insert(section, Json{{"name", device.name},
                                            {"platform", device.platform},
                                            {"compute_units", device.compute_units}});
  }
  if (!section->contains(list)) (*section)[list] = Json::array();
  return (*section)[list];
}

/// Where a new file must be put: a link to it stays a link.
fs::path writable_place(const fs::path& path) {
  if (path.empty()) throw std::runtime_error("neither CLGEMM_TUNING_FILE nor HOME is set");
  if (!path.has_filename() ||
      (fs::exists(path) && (!fs::is_regular_file(path) || platform::why_unwritable(path)))) {
    throw std::runtime_error(
        formatted("the tuning file {} is not a regular, writable file", path.string()));
  }
  // fs::exists() has thrown if the links form a loop.
  fs::path place = platform::behind_links(fs::absolute(path));
  std::error_code cause;
  fs::create_directories(place.parent_path(), cause);
  if (cause)
    throw std::system_error(cause, "cannot create the folder of the tuning file " + path.string());
  return place;
}

}  // namespace

TuningFile::Contents TuningFile::read(const TunedDevice& device) const {
  Json document = load(path_);
  Contents contents;
  for (const char* list : {plain_list, extended_list}) {
    for (int number = 1; const Json& entry : entries_of(device, list, document)) {
      try {
        contents.records.push_back(to_record(entry));
      } catch (const std::runtime_error& error) {
        contents.complaints.push_back(formatted("{}entry {} for {} in the tuning file {}: {}",
                                                list == plain_list ? "" : "extended ", number,
                                                device.name, path_.string(), error.what()));
      }
      ++number;
    }
  }
  return contents;
}

void TuningFile::check_writable() const {
  load(path_);
  const fs::path place = writable_place(path_);
  const platform::AtomicFile draft(place);
  const platform::FileLock lock(place);
}

void TuningFile::save(const TunedDevice& device, const Record& record,
                      const std::vector<std::string>& illegal_plans) const {
  const Json entry = to_entry(record);
  const Problem problem = to_record(entry).problem;
  const auto is_superseded = [&](const Json& other) {
    try {
      const Record old = to_record(other);
      return old.problem == problem && std::ranges::count(illegal_plans, old.plan) == 0;
    } catch (const std::runtime_error&) {
      return false;
    }
  };

  const fs::path place = writable_place(path_);
  const platform::FileLock lock(place);
  Json document = load(path_);
  Json& entries = entries_of(device, is_extended(problem) ? extended_list : plain_list, document);
  // Of several for one problem, the last counts.
  const auto old = std::find_if(entries.rbegin(), entries.rend(), is_superseded);
  if (old == entries.rend()) {
    entries.push_back(entry);
  } else {
    old->update(entry, /*merge_objects=*/true);
  }

  platform::AtomicFile file(place);
  file.write(laid_out(document) + '\n');
  file.commit();
}

}  // namespace clgemm::engine
