#include "runtime/program_source.hpp"

#include <algorithm>
#include <tuple>

namespace clgemm::runtime {

void ProgramSource::define(std::string_view name, std::string_view value) {
  constants_.append("#define ").append(name).append(" ").append(value).append("\n");
}

void ProgramSource::define(std::string_view name, Index value) {
  define(name, std::to_string(value));
}

void ProgramSource::include(std::initializer_list<std::string_view> parts) {
  parts_.insert(parts_.end(), parts);
}

std::string ProgramSource::text() const {
  std::string text = constants_;
  for (const std::string_view part : parts_) text.append("\n").append(part);
  return text;
}

std::strong_ordering ProgramSource::operator<=>(const ProgramSource& other) const {
  if (const auto order =
          std::tie(constants_, options_) <=> std::tie(other.constants_, other.options_);
      std::is_neq(order))
    return order;
  return std::lexicographical_compare_three_way(
      parts_.begin(), parts_.end(), other.parts_.begin(), other.parts_.end(),
      [](std::string_view x, std::string_view y) {
        return std::compare_three_way()(x.data(), y.data());
      });
}

}  // namespace clgemm::runtime
