#include "cli/print.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace clgemm::cli {
namespace {

/// The bytes of the first character. None if it is a control character, or no character at all.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return lead >= ' ' && lead <= '~' ? 1 : 0;
  if (length == 1 || length > std::min<std::size_t>(text.size(), 4)) return 0;
  std::uint32_t code = lead & (0x7f >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (std::countl_one(next) != 1) return 0;
    code = code << 6 | (next & 0x3f);
  }
  // Below these lie longer spellings of shorter characters, and the control characters from 0x80.
  constexpr std::array<std::uint32_t, 3> least{0xa0, 0x800, 0x10000};
  const bool unfit_for_xml = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
  return code >= least.at(length - 2) && code <= 0x10ffff && !unfit_for_xml ? length : 0;
}

std::string escaped(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = kept.find(text[0]) == kept.npos ? printable_length(text) : 1;
    if (length > 0) {
      shown += text.substr(0, length);
    } else {
      shown += text[0] == '\n' ? "\\n" : formatted("\\x{:02x}", text[0] & 0xff);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, ""); }

void print_lines(std::FILE* stream, std::string_view lines) {
  std::fputs(escaped(lines, "\n\t").c_str(), stream);
}

void warn(const std::string& message) { print_lines(stderr, "clgemm-cli: " + message + '\n'); }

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
