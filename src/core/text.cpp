#define FMT_HEADER_ONLY
#include "core/text.hpp"

#include <fmt/format.h>

#include <charconv>

namespace clgemm {

std::string formatted_from(fmt::string_view pattern, fmt::format_args values) {
  return fmt::vformat(pattern, values);
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), count);
  const std::string_view unit(end, text.end());
  const int shift = unit.empty() ? 0 : unit == "K" ? 10 : unit == "M" ? 20 : unit == "G" ? 30 : -1;
  if (failure != std::errc{} || shift < 0 || count > UINT64_MAX >> shift) return std::nullopt;
  return count << shift;
}

std::string format_field(std::string_view label, std::string_view value) {
  return formatted("{:<10}{}", label, value);
}

}  // namespace clgemm
