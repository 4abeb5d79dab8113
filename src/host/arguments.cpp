#include "host/arguments.hpp"

#include <algorithm>

namespace clgemm::host {
namespace {

/// Also makes it upper case.
bool is_one_of(char& letter, std::string_view allowed) {
  if (letter >= 'a' && letter <= 'z') letter += 'A' - 'a';
  return allowed.find(letter) != std::string_view::npos;
}

bool has_legal_letters(Arguments& given) {
  const bool has_one_mirror = is_rank_update(given.routine) && is_complex(given.type);
  const char* ops = !has_one_mirror ? "NTC" : is_hermitian(given.routine) ? "NC" : "NT";
  return is_one_of(given.order, "CR") && is_one_of(given.side, "LR") &&
         is_one_of(given.triangle, "LU") && is_one_of(given.op_a, ops) &&
         is_one_of(given.op_b, ops) && is_one_of(given.diagonal, "NU");
}

/// Transposes both sides of the equation.
void make_col_major(Arguments& given) {
  std::swap(given.m, given.n);
  given.triangle = given.triangle == 'L' ? 'U' : 'L';
  if (given.routine == Routine::gemm) {
    std::swap(given.a, given.b);
    std::swap(given.op_a, given.op_b);
  } else if (is_rank_update(given.routine)) {
    given.op_a = given.op_a != 'N' ? 'N' : is_hermitian(given.routine) ? 'C' : 'T';
    if (given.routine == Routine::her2k) given.alpha = std::conj(given.alpha);
  } else {
    given.side = given.side == 'L' ? 'R' : 'L';
  }
}

}  // namespace

std::optional<Call> to_call(Arguments given) {
  if (!has_legal_letters(given) || std::min({given.m, given.n, given.k}) < 0) return std::nullopt;
  if (is_rank_update(given.routine)) given.m = given.n;
  if (given.order == 'R') make_col_major(given);

  bool fits = true;
  const auto operand = [&](Array array, char op, Index rows, Index cols, Part part = Part::whole) {
    if (op != 'N') std::swap(rows, cols);
    if (op == 'C' && !is_complex(given.type)) op = 'T';
    fits = fits && array.ld >= std::max<Index>(rows, 1);
    auto* data = static_cast<std::byte*>(const_cast<void*>(array.data));
    return Operand{{data, given.type, rows, cols, array.ld, part}, static_cast<Op>(op)};
  };
  const Index m = given.m, n = given.n, k = given.k;
  const auto triangle = static_cast<Part>(given.triangle);

  Call call{.routine = given.routine,
            .alpha = given.alpha,
            .beta = given.beta,
            .c = operand(given.c, 'N', m, n).block,
            .a_on_right = given.side == 'R',
            .unit_diagonal = given.diagonal == 'U'};
  if (call.routine == Routine::gemm) {
    call.a = operand(given.a, given.op_a, m, k);
    call.b = operand(given.b, given.op_b, k, n);
  } else if (is_rank_update(call.routine)) {
    call.a = operand(given.a, given.op_a, n, k);
    if (is_rank_2k(call.routine)) call.b = operand(given.b, given.op_a, n, k);
    call.c.part = triangle;
  } else {
    const Index order = call.a_on_right ? n : m;
    call.a = operand(given.a, given.op_a, order, order, triangle);
    if (!is_triangular(call.routine)) call.b = operand(given.b, 'N', m, n);
  }
  return fits ? std::optional(call) : std::nullopt;
}

}  // namespace clgemm::host
