#include "runtime/program_source.hpp"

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

}  // namespace clgemm::runtime
