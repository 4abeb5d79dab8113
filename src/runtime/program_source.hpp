// The generator: named constants, followed by parts from cl_kernels.
#pragma once

#include "core/types.hpp"

#include <initializer_list>
#include <string>
#include <vector>

namespace clgemm::runtime {

class ProgramSource {
 public:
  void define(std::string_view name, std::string_view value);
  void define(std::string_view name, Index value);
  /// The parts must outlive this object, as the embedded ones do.
  void include(std::initializer_list<std::string_view> parts);

  std::string text() const;

  auto operator<=>(const ProgramSource&) const = default;

 private:
  std::string constants_;
  std::vector<std::string_view> parts_;
};

}  // namespace clgemm::runtime
