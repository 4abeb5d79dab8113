#include "cli/bench/host_gemm.hpp"

#include "core/text.hpp"
#include "platform/process.hpp"

namespace clgemm::cli {
namespace {

/// Ours, as an unchanged program meets it.
class HostBlas : public HostGemm {
 public:
  using HostGemm::HostGemm;

  void enqueue() override { multiply(function_, 0, call_.batch); }
  std::string detail() const override {
    const std::string threshold = platform::environment("CLGEMM_BLAS_THRESHOLD");
    return "libclgemm_blas, transfers included; CLGEMM_BLAS_THRESHOLD=" + threshold;
  }

 private:
  void* function_ = SharedLibrary{"libclgemm_blas.so.0"}.find(symbol_of("gemm"));
};

}  // namespace

HostGemm::HostGemm(const Workload& workload)
    : GemmContender(workload),
      workload_(workload),
      call_(in_blas_types(workload.product)),
      a_(call_.swapped ? workload.b : workload.a, call_.a.ld),
      b_(call_.swapped ? workload.a : workload.b, call_.b.ld),
      c_(workload.c, call_.c.ld) {}

reference::Verdict HostGemm::verify() {
  HostMatrix result = workload_.room_for_result();
  c_.copy_to(result);
  return workload_.verify(result, in_strict_math(workload_.product));
}

std::string HostGemm::symbol_of(std::string_view routine) const {
  std::string symbol;
  with_blas_scalars(workload_.product, [&](char letter, auto, auto) {
    symbol = formatted("cblas_{}{}", letter, routine);
  });
  return symbol;
}

void HostGemm::multiply(void* function, Index first, Index end, const BlasCall::Gemv* gemv) const {
  with_blas_scalars(workload_.product, [&]<class T>(char, T alpha, T beta) {
    // CBLAS takes real scalars by value and complex ones by address.
    const auto pass = [](const T& scalar) {
      if constexpr (std::is_floating_point_v<T>) {
        return scalar;
      } else {
        return &scalar;
      }
    };
    for (Index entry = first; entry < end; ++entry) {
      const auto at = [&](const exercise::HostCopy& copy, const BlasCall::Matrix& matrix) {
        return copy.data() + (matrix.offset + entry * matrix.stride) * sizeof(T);
      };
      std::byte *a = at(a_, call_.a), *b = at(b_, call_.b), *c = at(c_, call_.c);
      if (gemv != nullptr) {
        const BlasCall::Gemv& v = *gemv;
        call_at<void>(function, BlasCall::cblas_col_major, cblas_op(v.op), v.rows, v.cols,
                      pass(alpha), v.matrix_is_a ? a : b, v.ld, v.matrix_is_a ? b : a, v.x_step,
                      pass(beta), c, v.y_step);
      } else {
        call_at<void>(function, BlasCall::cblas_col_major, cblas_op(call_.a.op),
                      cblas_op(call_.b.op), call_.m, call_.n, call_.k, pass(alpha), a, call_.a.ld,
                      b, call_.b.ld, pass(beta), c, call_.c.ld);
      }
    }
  });
}

std::unique_ptr<Contender> make_host_blas(const Workload& workload) {
  try {
    return std::make_unique<HostBlas>(workload);
  } catch (const Unavailable& cause) {
    throw UsageError(formatted("--host needs libclgemm_blas, but {}", cause.what()));
  }
}

}  // namespace clgemm::cli
