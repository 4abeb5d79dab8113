// A contender that calls CBLAS on copies of the operands in host memory.
#pragma once

#include "cli/bench/blas_call.hpp"

namespace clgemm::cli {

/// Aligned as well as an OpenCL buffer is, and in pages of the same kind, so that neither side is
/// at a disadvantage.
class AlignedCopy {
 public:
  explicit AlignedCopy(const HostMatrix& matrix) : storage_(matrix.bytes.size() + alignment) {
    void* start = storage_.data();
    std::size_t space = storage_.size();
    data_ = static_cast<std::byte*>(std::align(alignment, matrix.bytes.size(), start, space));
    assign(matrix);
  }
  void assign(const HostMatrix& matrix) {
    std::copy_n(matrix.bytes.data(), matrix.bytes.size(), data_);
  }
  std::byte* data() const { return data_; }

 private:
  static constexpr std::size_t alignment = 128;
  std::vector<std::byte> storage_;
  std::byte* data_;
};

class HostGemm : public GemmContender {
 public:
  explicit HostGemm(const Workload& workload);

  void finish() override {}
  reference::Verdict verify() override;

 protected:
  /// Such as "cblas_sgemm".
  std::string symbol_of(std::string_view routine) const;
  /// These entries of the batch. `function` is GEMM, or with `gemv`, GEMV.
  void multiply(void* function, Index first, Index end, const BlasCall::Gemv* gemv = nullptr) const;

  const Workload& workload_;
  BlasCall call_;
  AlignedCopy a_, b_, c_;
};

}  // namespace clgemm::cli
