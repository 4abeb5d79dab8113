// An operand in memory that is fit to give to another library's BLAS.
#pragma once

#include "core/arithmetic.hpp"
#include "core/host_matrix.hpp"
#include "platform/parallel.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

namespace clgemm::exercise {

/// Aligned as well as an OpenCL buffer is, and in pages of the same kind, so that neither side of a
/// benchmark is at a disadvantage.
class HostCopy {
 public:
  /// `step` is BLAS's increment or leading dimension. There is a margin of one step on each side,
  /// since OpenBLAS 0.3.21's zdot loads the element that would follow its last.
  HostCopy(const HostMatrix& matrix, Index step) : size_(matrix.bytes.size()) {
    const auto margin = static_cast<std::size_t>(std::abs(step) * size_of(matrix.type));
    // Untouched, so that all threads share the cost of its pages.
    storage_.reset(static_cast<std::byte*>(std::calloc(margin + alignment + size_ + margin, 1)));
    if (!storage_) throw std::bad_alloc();
    void* start = storage_.get() + margin;
    std::size_t space = alignment + size_;
    data_ = static_cast<std::byte*>(std::align(alignment, size_, start, space));
    copy_from(matrix);
  }

  std::byte* data() const { return data_; }

  /// These take a matrix with as much memory as the first had.
  void copy_from(const HostMatrix& matrix) { copy(matrix.bytes.data(), data_); }
  void copy_to(HostMatrix& matrix) const { copy(data_, matrix.bytes.data()); }

 private:
  void copy(const std::byte* from, std::byte* to) const {
    constexpr Index share = 1 << 22;
    const auto size = static_cast<Index>(size_);
    platform::parallel_for(ceil_div(size, share), [&](Index task) {
      std::copy_n(from + task * share, std::min(share, size - task * share), to + task * share);
    });
  }

  static constexpr std::size_t alignment = 128;
  std::unique_ptr<std::byte, void (*)(void*)> storage_{nullptr, std::free};
  std::size_t size_;
  std::byte* data_;
};

}  // namespace clgemm::exercise
