#define FMT_HEADER_ONLY
#include "core/text.hpp"

#include <fmt/format.h>

namespace clgemm {

std::string formatted_from(fmt::string_view pattern, fmt::format_args values) {
  return fmt::vformat(pattern, values);
}

}  // namespace clgemm
