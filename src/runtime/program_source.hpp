// The generator: named constants, followed by parts from cl_kernels.
#pragma once

#include "core/types.hpp"

#include <compare>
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

  /// For the compiler, beside those that the device and the settings bring.
  void add_option(std::string_view option) { options_.append(" ").append(option); }

  std::string text() const;
  const std::string& options() const { return options_; }

  /// Parts are told apart by their addresses, since every launch looks its program up.
  std::strong_ordering operator<=>(const ProgramSource& other) const;
  bool operator==(const ProgramSource& other) const { return std::is_eq(*this <=> other); }

 private:
  std::string constants_, options_;
  std::vector<std::string_view> parts_;
};

/// What a program needs of the driver, or for `amx` of the system, that OpenCL does not promise.
enum class Reliance { none, inline_ptx, more_local_memory, edited_ptx, matrix_units, amx };

struct Program {
  std::string configuration;  ///< What messages call it.
  ProgramSource source;
  Reliance reliance = Reliance::none;
};

}  // namespace clgemm::runtime
