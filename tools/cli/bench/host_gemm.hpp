// A contender that calls CBLAS on copies of the operands in host memory.
#pragma once

#include "cli/bench/blas_call.hpp"
#include "exercise/host_copy.hpp"

namespace clgemm::cli {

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
  exercise::HostCopy a_, b_, c_;
};

}  // namespace clgemm::cli
