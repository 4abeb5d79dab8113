// An operand in memory that is fit to give to another library's BLAS.
#pragma once

#include "core/host_matrix.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

namespace clgemm::exercise {

/// Aligned as well as an OpenCL buffer is, and in pages of the same kind, so that neither side of a
/// benchmark is at a disadvantage.
class HostCopy {
 public:
  /// `step` is BLAS's increment or leading dimension. There is a margin of one step on each side,
  /// since OpenBLAS 0.3.21's zdot loads the element that would follow its last.
  HostCopy(const HostMatrix& matrix, Index step) : size_(matrix.bytes.size()) {
    const auto margin = static_cast<std::size_t>(std::abs(step) * size_of(matrix.type));
    storage_.resize(margin + alignment + size_ + margin);
    void* start = storage_.data() + margin;
    std::size_t space = alignment + size_;
    data_ = static_cast<std::byte*>(std::align(alignment, size_, start, space));
    copy_from(matrix);
  }

  std::byte* data() const { return data_; }

  /// These take a matrix with as much memory as the first had.
  void copy_from(const HostMatrix& matrix) { std::copy_n(matrix.bytes.data(), size_, data_); }
  void copy_to(HostMatrix& matrix) const { std::copy_n(data_, size_, matrix.bytes.data()); }

 private:
  static constexpr std::size_t alignment = 128;
  std::vector<std::byte> storage_;
  std::size_t size_;
  std::byte* data_;
};

}  // namespace clgemm::exercise
