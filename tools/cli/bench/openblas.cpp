// OpenBLAS, on host memory and all of its threads.
#include "cli/bench/blas_call.hpp"
#include "core/text.hpp"

#include <cstdlib>
#include <cstring>

namespace clgemm::cli {
namespace {

/// Aligned as well as an OpenCL buffer is, so that the peer is at no disadvantage.
class AlignedCopy {
 public:
  explicit AlignedCopy(const HostMatrix& matrix) : storage_(matrix.bytes.size() + alignment) {
    void* start = storage_.data();
    std::size_t space = storage_.size();
    data_ = static_cast<std::byte*>(std::align(alignment, matrix.bytes.size(), start, space));
    std::ranges::copy(matrix.bytes, data_);
  }
  std::byte* data() const { return data_; }

 private:
  static constexpr std::size_t alignment = 128;
  std::vector<std::byte> storage_;
  std::byte* data_;
};

class OpenBlas : public Contender {
 public:
  explicit OpenBlas(const Workload& workload)
      : workload_(workload),
        call_(workload.product),
        a_(call_.swapped ? workload.b : workload.a),
        b_(call_.swapped ? workload.a : workload.b),
        c_(workload.c) {}

  void enqueue() override {
    with_blas_scalars(workload_.product, [&]<class T>(char letter, T alpha, T beta) {
      // CBLAS takes real scalars by value and complex ones by address.
      const auto pass = [](const T& scalar) {
        if constexpr (std::is_floating_point_v<T>) {
          return scalar;
        } else {
          return &scalar;
        }
      };
      const std::string function = std::string("cblas_") + letter + "gemm";
      for (Index entry = 0; entry < call_.batch; ++entry) {
        const auto at = [&](const AlignedCopy& copy, const BlasCall::Matrix& matrix) {
          return copy.data() + (matrix.offset + entry * matrix.stride) * sizeof(T);
        };
        library_.call<void>(function, BlasCall::cblas_col_major, call_.a.cblas_op(),
                            call_.b.cblas_op(), call_.m, call_.n, call_.k, pass(alpha),
                            at(a_, call_.a), call_.a.ld, at(b_, call_.b), call_.b.ld, pass(beta),
                            at(c_, call_.c), call_.c.ld);
      }
    });
  }

  void finish() override {}

  reference::Verdict verify() override {
    HostMatrix result(workload_.c.type, workload_.c.layout);
    std::copy_n(c_.data(), result.bytes.size(), result.bytes.data());
    return workload_.verify(result, in_strict_math(workload_.product));
  }

  std::string detail() const override {
    const std::string build = library_.call<const char*>("openblas_get_config");
    return formatted("{}, {} kernel, {} threads",
                     build.substr(0, build.find(' ', build.find(' ') + 1)),
                     library_.call<const char*>("openblas_get_corename"),
                     library_.call<int>("openblas_get_num_threads"));
  }

 private:
  SharedLibrary library_{"libopenblas.so", "libopenblas.so.0"};
  const Workload& workload_;
  BlasCall call_;
  AlignedCopy a_, b_, c_;
};

}  // namespace

std::unique_ptr<Contender> make_openblas(const Workload& workload) {
  return std::make_unique<OpenBlas>(workload);
}

}  // namespace clgemm::cli
