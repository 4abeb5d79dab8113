#include "cli/print.hpp"

namespace clgemm::cli {
namespace {

std::string format_member(const Json& value, const std::string& specification) {
  if (specification == "bytes") return format_bytes(value);
  if (specification == "time") return format_seconds(value);
  if (specification == "count") return std::to_string(value.size());
  if (value.is_array()) {
    std::vector<std::string> elements;
    for (const Json& element : value) elements.push_back(format_member(element, ""));
    return joined(elements, specification);
  }
  const std::string field = "{:" + specification + '}';
  if (value.is_string()) return formatted(fmt::runtime(field), value.get<std::string>());
  if (value.is_number_integer()) return formatted(fmt::runtime(field), value.get<Index>());
  return formatted(fmt::runtime(field), value.get<double>());
}

}  // namespace

std::string format_members(std::string_view pattern, const Json& object) {
  const std::size_t open = pattern.find('{'), close = pattern.find('}');
  std::string before(pattern.substr(0, open));
  if (open == std::string_view::npos) return before;
  const std::string field(pattern.substr(open + 1, close - open - 1));
  const std::string path = field.substr(0, field.find(':'));
  const Json& value = object.at(Json::json_pointer('/' + path));
  return before + format_member(value, path == field ? "" : field.substr(path.size() + 1)) +
         format_members(pattern.substr(close + 1), object);
}

void print_lines(std::FILE* stream, std::string_view lines) {
  std::fputs(printable_lines(lines).c_str(), stream);
}

void warn(const std::string& message) { print_at_once(stderr, "clgemm-cli: " + message); }

void print_at_once(std::FILE* stream, const std::string& line) {
  std::fprintf(stream, "%s\n", printable(line).c_str());
  std::fflush(stream);
}

void print_field(std::string_view label, std::string_view value) {
  std::puts(printable(format_field(label, value)).c_str());
}

std::string format_seconds(double seconds) {
  if (seconds >= 1) return formatted("{:.2f} s", seconds);
  if (seconds >= 1e-3) return formatted("{:.2f} ms", seconds * 1e3);
  return formatted("{:.2f} us", seconds * 1e6);
}

std::string format_bytes(Index bytes) {
  auto value = static_cast<double>(bytes);
  for (const char* unit : {"bytes", "KiB", "MiB"}) {
    if (value < 1000) return formatted("{:.3g} {}", value, unit);
    value /= 1024;
  }
  return formatted("{:.1f} GiB", value);
}

}  // namespace clgemm::cli
