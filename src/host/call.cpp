#include "host/call.hpp"

namespace clgemm::host {
namespace {

double elements_of(const Block& block) {
  const auto rows = static_cast<double>(block.rows), cols = static_cast<double>(block.cols);
  return block.part == Part::whole ? rows * cols : rows * (cols + 1) / 2;
}

}  // namespace

Span Block::column(Index col) const {
  if (part == Part::lower) return {col, rows - col};
  return {0, part == Part::upper ? col + 1 : rows};
}

Operand Operand::window(Span rows, Span cols) const {
  if (op != Op::none) std::swap(rows, cols);
  return {{block.at(rows.first, cols.first), block.type, rows.length, cols.length, block.ld,
           rows == cols ? block.part : Part::whole},
          op};
}

bool Call::changes_c() const {
  return !c.empty() && (has_product() || is_triangular(routine) || beta != 1.0);
}

double Call::multiply_adds() const {
  if (!has_product()) return 0;
  const auto k = static_cast<double>(depth());
  return elements_of(c) * (is_triangular(routine) ? (k + 1) / 2 : is_rank_2k(routine) ? 2 * k : k);
}

double Call::bytes_to_move() const {
  return (elements_of(a.block) + elements_of(b.block) + elements_of(c) * (reads_c() ? 2 : 1)) *
         size_of(c.type);
}

}  // namespace clgemm::host
