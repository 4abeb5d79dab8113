#include "cli/print.hpp"

namespace clgemm::cli {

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
