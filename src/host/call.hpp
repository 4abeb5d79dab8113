// A valid call of level 3 on host memory, in Fortran's terms: every matrix lies down its columns.
#pragma once

#include "core/types.hpp"

#include <cstddef>

namespace clgemm::host {

enum class Routine { gemm, symm, hemm, syrk, herk, syr2k, her2k, trmm, trsm };
inline constexpr std::array<std::string_view, 9> routine_names{
    "gemm", "symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm"};

constexpr std::string_view name_of(Routine routine) {
  return routine_names[static_cast<std::size_t>(routine)];
}

constexpr bool is_rank_k(Routine it) { return it == Routine::syrk || it == Routine::herk; }
constexpr bool is_rank_2k(Routine it) { return it == Routine::syr2k || it == Routine::her2k; }
constexpr bool is_rank_update(Routine it) { return is_rank_k(it) || is_rank_2k(it); }
constexpr bool is_triangular(Routine it) { return it == Routine::trmm || it == Routine::trsm; }
constexpr bool is_hermitian(Routine it) {
  return it == Routine::hemm || it == Routine::herk || it == Routine::her2k;
}

// The values are Fortran's letters.
enum class Op : char { none = 'N', transpose = 'T', adjoint = 'C' };
enum class Part : char { whole = 0, lower = 'L', upper = 'U' };

struct Span {
  Index first, length;

  bool operator==(const Span&) const = default;
};

/// The elements of the caller's memory that a matrix stores.
struct Block {
  std::byte* data = nullptr;
  Type type = Type::f32;
  Index rows = 0, cols = 0, ld = 1;
  Part part = Part::whole;

  bool operator==(const Block&) const = default;

  bool empty() const { return rows == 0 || cols == 0; }
  std::byte* at(Index row, Index col) const { return data + (row + col * ld) * size_of(type); }
  /// The rows that a column stores.
  Span column(Index col) const;
};

struct Operand {
  Block block;
  Op op = Op::none;

  Index rows() const { return op == Op::none ? block.rows : block.cols; }
  Index cols() const { return op == Op::none ? block.cols : block.rows; }
  /// Of a triangle, only a window on the diagonal is one too.
  Operand window(Span rows, Span cols) const;
  /// `mirror` is the transpose or the adjoint, and is the only `op` that it can undo.
  Operand mirrored(Op mirror) const { return {block, op == Op::none ? mirror : Op::none}; }
};

/// What a routine does not have is empty. The B of TRMM and TRSM is `c`.
struct Call {
  Routine routine;
  Scalar alpha;
  Operand a, b;
  Scalar beta;
  Block c;
  bool a_on_right = false, unit_diagonal = false;

  /// The length of the sums.
  Index depth() const { return a.cols(); }
  bool has_product() const { return alpha != 0.0 && depth() > 0; }
  bool changes_c() const;
  bool reads_c() const { return is_triangular(routine) || beta != 0.0; }

  /// As the routine's definition counts them: a triangle is half of a square.
  double multiply_adds() const;
  /// To the device and back.
  double bytes_to_move() const;
};

}  // namespace clgemm::host
