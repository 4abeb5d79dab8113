// The routines that --routine names, with their arguments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clgemm::cli {

struct Routine {
  /// What its largest operand is like.
  enum class Kind { scalars, vector, dense, banded, packed, product, list, window };

  std::string_view name, group;
  Kind kind;
  /// In BLAS's order. An operand stands for all that says where it lies.
  std::string_view arguments;

  bool has(std::string_view argument) const;
  /// Whether the flag sets one of its arguments.
  bool uses(std::string_view flag) const;
  bool is_hermitian() const { return name.starts_with('h') && has("triangle"); }
  /// Whether arithmetic limits its speed, and not memory.
  bool computes() const;
};

/// Whether the flag sets an argument that not every routine has.
bool is_for_some_routines(std::string_view flag);

/// Each once, from the names of routines and groups. These throw UsageError.
std::vector<const Routine*> routines_in(const std::vector<std::string>& names);
const Routine& routine_named(std::string_view name);

}  // namespace clgemm::cli
