// Which elements of a result are wrong.
#pragma once

#include "core/bytes.hpp"
#include "core/types.hpp"

#include <vector>

namespace clgemm::diagnosis {

struct Position {
  Index entry = 0, row = 0, col = 0;

  bool operator==(const Position&) const = default;
};

enum class Mark : std::uint8_t { unknown, right, wrong };

/// A count of some elements.
struct Census {
  Index known = 0, wrong = 0;

  void add(Mark mark) {
    known += mark != Mark::unknown ? 1 : 0;
    wrong += mark == Mark::wrong ? 1 : 0;
  }
  Census& operator+=(const Census& other) {
    known += other.known;
    wrong += other.wrong;
    return *this;
  }
  /// The share of the known elements that is wrong.
  double density() const {
    return known == 0 ? 0 : static_cast<double>(wrong) / static_cast<double>(known);
  }
};

/// Counts for rectangles of the result, with the entries of a batch one below another.
struct Picture {
  Index cell_rows = 1, cell_cols = 1;  ///< The elements of a cell; the last ones may have fewer.
  Index height = 0, width = 0;         ///< In cells.
  std::vector<Census> cells;

  const Census& at(Index y, Index x) const { return cells[y * width + x]; }
};

class ErrorMap {
 public:
  ErrorMap() = default;
  /// All unknown.
  ErrorMap(Index batch, Index rows, Index cols)
      : batch_(batch), rows_(rows), cols_(cols), marks_(batch * rows * cols) {}

  Index batch() const { return batch_; }
  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index size() const { return batch_ * rows_ * cols_; }

  Mark operator[](const Position& at) const { return static_cast<Mark>(marks_.data()[index(at)]); }
  /// Threads may set different elements at once.
  void set(const Position& at, Mark mark) { marks_[index(at)] = static_cast<std::byte>(mark); }
  void mark_the_rest_right();

  /// Calls visit(position, mark) for each known element, by entry, row and column.
  template <class Visit>
  void for_each(Visit visit) const {
    if (marks_.empty()) return;
    const std::byte* mark = marks_.data();
    for (Index entry = 0; entry < batch_; ++entry)
      for (Index row = 0; row < rows_; ++row)
        for (Index col = 0; col < cols_; ++col, ++mark)
          if (*mark != std::byte{}) visit(Position{entry, row, col}, static_cast<Mark>(*mark));
  }

  Census census() const;

  /// The finest picture within these limits. The sides of its cells are powers of two, so that they
  /// line up with a kernel's tiles.
  Picture picture(Index most_height, Index most_width) const;

 private:
  Index index(const Position& at) const { return (at.entry * rows_ + at.row) * cols_ + at.col; }

  Index batch_ = 0, rows_ = 0, cols_ = 0;
  Bytes marks_;
};

}  // namespace clgemm::diagnosis
