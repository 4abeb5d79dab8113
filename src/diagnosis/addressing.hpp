// What a kernel computes when it takes a matrix to lie otherwise in memory than it does.
#pragma once

#include "diagnosis/inquiry.hpp"

namespace clgemm::diagnosis {

/// A batch of matrices as lines, one after another. Unlike a Layout, it can be inverted.
struct Storage {
  /// How the view really lies, if that is in lines; otherwise, dense rows.
  static Storage of(const HostView& view);

  Order order = Order::row_major;
  Index rows = 0, cols = 0, batch = 1;
  Index ld = 0, batch_stride = 0, offset = 0;

  Index lines() const { return order == Order::row_major ? rows : cols; }
  Index length() const { return order == Order::row_major ? cols : rows; }
  Index size() const { return (batch - 1) * batch_stride + (lines() - 1) * ld + length(); }

  /// Dense, from the same start.
  Storage in_other_order() const;
  /// Entries stay adjacent if they were.
  Storage with_ld(Index other) const;
  Storage shifted(Index elements) const;

  Index address(const Position& at) const;
  /// Nothing in a gap or outside. Where lines overlap, the later one.
  std::optional<Position> position(Index address) const;

  bool operator==(const Storage&) const = default;
};

/// "row-major" or "column-major".
std::string_view name_of(Order order);

/// Where the elements of a matrix lie, and where the kernel takes them to.
struct Mismatch {
  Storage stored, assumed;
};

/// How a kernel reads A or B. It takes scales from where it means to read.
struct Reading {
  Input input;
  std::optional<Mismatch> mismatch = {};
};

/// Maps the position where a value is found to the one that it was computed for.
using Source = std::function<std::optional<Position>(const Position&)>;

/// Of a kernel that writes C with this mismatch.
Source source_of(const Mismatch& mismatch);

/// Predicts the result of a kernel that reads and writes in these ways.
Test test_of(const Scene& scene, const Reading& a, const Reading& b, const Source& source = {});

}  // namespace clgemm::diagnosis
