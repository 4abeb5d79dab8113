// Apart from text.cpp, because the host BLAS links this, and must do without the C++ runtime.
#include "core/text.hpp"

#include <charconv>

namespace clgemm {

std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), count);
  const std::string_view unit(end, text.end());
  const int shift = unit.empty() ? 0 : unit == "K" ? 10 : unit == "M" ? 20 : unit == "G" ? 30 : -1;
  if (failure != std::errc{} || shift < 0 || count > UINT64_MAX >> shift) return std::nullopt;
  return count << shift;
}

}  // namespace clgemm
