// A or B as the numbers that it stands for: decoded, and times its scales.
#pragma once

#include "core/blocks.hpp"
#include "core/host_matrix.hpp"

#include <optional>

namespace clgemm::reference {

/// Element (row, col) has the scale (row / block_rows, col / block_cols). A length of 0 says that
/// one scale serves that whole side.
struct Scales {
  HostView values;
  Index block_rows = 0, block_cols = 0;

  static Index block_of(Index line, Index length) { return length == 0 ? 0 : line / length; }

  double at(Index entry, Index row, Index col) const {
    return values.at(entry, block_of(row, block_rows), block_of(col, block_cols)).real();
  }
  Scales transposed() const { return {values.transposed(), block_cols, block_rows}; }
};

struct Input {
  HostView stored;
  std::optional<Scales> scales = {};

  const Layout& layout() const { return stored.layout; }
  Type type() const { return stored.type; }
  /// Whether its numbers are other than those that are stored.
  bool is_coded() const { return scales || has_blocks(type()); }

  double scale_at(Index entry, Index row, Index col) const {
    return scales ? scales->at(entry, row, col) : 1;
  }
  /// It is exact: no scale and code together have more digits than f64.
  Scalar at(Index entry, Index row, Index col) const {
    const Scalar value = stored.at(entry, row, col);
    return scales ? value.real() * scales->at(entry, row, col) : value;
  }

  /// Of a matrix of blocks.
  BlockElement parts_at(Index entry, Index row, Index col) const {
    const auto [block, place] = block_at(entry, row, col);
    return parse_element(type(), block, place);
  }
  /// The block that has the element, and the element's place in it.
  std::pair<const std::byte*, int> block_at(Index entry, Index row, Index col) const {
    const Format format = format_of(type());
    const Index index = layout().index(entry, row, col);
    return {static_cast<const std::byte*>(stored.data) +
                index / format.block_length * format.block_bytes,
            static_cast<int>(index % format.block_length)};
  }

  Input transposed() const {
    return {stored.transposed(), scales ? std::optional(scales->transposed()) : std::nullopt};
  }
  Input conjugated() const { return {stored.conjugated(), scales}; }
};

}  // namespace clgemm::reference
