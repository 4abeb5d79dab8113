#include "runtime/report.hpp"

#include "core/printable.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace clgemm::runtime {
namespace {

/// Each line behind its number, as compilers count them.
std::string with_line_numbers(std::string_view text) {
  std::string numbered;
  for (int line = 1; !text.empty(); ++line) {
    const std::string_view content = text.substr(0, text.find('\n'));
    numbered += formatted("{:5} | {}\n", line, content);
    text.remove_prefix(std::min(content.size() + 1, text.size()));
  }
  return numbered;
}

}  // namespace

std::string device_and_driver(const DeviceFacts& device) {
  return printable(formatted("{} ({})", device.name, device.driver));
}

std::string report_details(const DeviceFacts& device, std::string_view configuration,
                           std::string_view options, std::string_view log,
                           std::string_view source) {
  const std::string driver =
      formatted("{} ({}; {})", device.driver, device.version, device.platform_version);
  return formatted(
      "device: {}\ndriver: {}\nconfiguration: {}\noptions: {}\n\ncompiler log:\n{}\n\nsource:\n{}",
      device_and_driver(device), printable(driver), configuration, printable(options), log,
      with_line_numbers(source));
}

}  // namespace clgemm::runtime
