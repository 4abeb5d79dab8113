// The routines other than GEMM, and their arguments.
#pragma once

#include "core/types.hpp"

#include <span>
#include <string_view>

namespace clgemm::exercise {

struct Call;
struct Recipe;
struct Terms;

struct Routine {
  /// What its largest operand is like.
  enum class Kind { scalars, vector, dense, banded, packed, product, list, window };

  /// BLAS's, without the letter of the type: "gbmv", "dotc", "iamax"; or the library's own.
  std::string_view name;
  Kind kind;
  /// In BLAS's order. An operand stands for all that says where it lies. `op_a` and `op_b` may
  /// conjugate, `transpose` never does, and `adjoint` always. `width` is that of a band with a
  /// triangle.
  std::string_view arguments;
  void (*enqueue)(Call);
  Recipe (*recipe)(const Terms&);
  std::string_view group = {};  ///< "level1", "level2", "level3" or "extras".

  bool has(std::string_view argument) const;
  bool is_hermitian() const { return name.starts_with('h') && has("triangle"); }
  bool is_triangular() const { return has("diagonal"); }
  bool solves() const { return is_triangular() && name[2] == 's'; }
  /// DOTC and GERC.
  bool conjugates() const { return name.ends_with('c'); }
  /// Whether arithmetic limits its speed, and not memory.
  bool computes() const { return kind == Kind::product || has("C") || has("kernels"); }
};

std::span<const Routine> routines();
std::span<const std::string_view> routine_names();
/// Throws an Error if there is none.
const Routine& routine_named(std::string_view name);
bool takes(std::string_view routine, Type type);

}  // namespace clgemm::exercise
