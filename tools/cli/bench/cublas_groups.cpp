// Groups in cuBLAS: a call for each, or its grouped call. Both take the sizes from the host, which
// costs nothing here, where a model would have to wait for them.
#include "cli/bench/cuda.hpp"

namespace clgemm::cli::bench {
namespace {

class CuBlasGroups : public CudaProduct {
 public:
  CuBlasGroups(const Device& device, std::shared_ptr<Task> task)
      : CudaProduct(device, std::move(task)) {
    if (sum_type(product_.a.type) != Type::f32)
      throw Unavailable("its groups are timed with sums in f32 only");
    const std::vector<Index> offsets = workload_.group_offsets();
    for (Index group = 0; group < product_.groups(); ++group) {
      const Index first = offsets[group], rows = offsets[group + 1] - first;
      if (rows == 0) continue;
      rows_.push_back(narrow(rows));
      addresses_[0].push_back(address(0, 0, first));
      addresses_[1].push_back(address(1, group));
      addresses_[2].push_back(address(2, 0, first));
    }
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      arrays_[i] = cuda_.upload(std::as_bytes(std::span(addresses_[i])));
      // It does not check the addresses, which are on the device.
      for (const void* start : addresses_[i])
        can_group_ &= reinterpret_cast<std::uintptr_t>(start) % 16 == 0;
    }
  }

  void enqueue() override { way_ == 0 ? call_for_each() : call_once(); }
  std::size_t ways() const override { return can_group_ ? 2 : 1; }
  std::string detail() const override {
    return formatted("cuBLAS {}; {}", cuda_.version(),
                     way_ == 0 ? "a call for each group" : "its grouped call");
  }

 private:
  void call_for_each() const {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      checked(cuda_.cublas, "cublasGemmEx", cuda_.handle, op_b_, Cuda::plain, n_, rows_[i], k_,
              &alpha_, addresses_[1][i], input_, ldb_, addresses_[0][i], input_, lda_, &beta_,
              addresses_[2][i], output_, ldc_, sums_, Cuda::default_algorithm);
    }
  }

  void call_once() const {
    const auto each = [&](auto value) { return std::vector(rows_.size(), value); };
    checked(cuda_.cublas, "cublasGemmGroupedBatchedEx", cuda_.handle, each(op_b_).data(),
            each(Cuda::plain).data(), each(n_).data(), rows_.data(), each(k_).data(),
            each(alpha_).data(), arrays_[1].get(), input_, each(ldb_).data(), arrays_[0].get(),
            input_, each(lda_).data(), each(beta_).data(), arrays_[2].get(), output_,
            each(ldc_).data(), narrow(std::ssize(rows_)), each(1).data(), sums_);
  }

  const Layout& b_ = product_.b.layout;
  const int n_ = narrow(product_.n()), k_ = narrow(product_.k());
  const int op_b_ = b_.col_stride == 1 && b_.row_stride >= n_ ? Cuda::plain : Cuda::transposed;
  const int lda_ = narrow(product_.a.layout.row_stride),
            ldc_ = narrow(product_.c.layout.row_stride);
  const int ldb_ = narrow(op_b_ == Cuda::plain ? b_.row_stride : b_.col_stride);
  const int input_ = Cuda::data_type(product_.a.type), output_ = Cuda::data_type(product_.c.type);
  const int sums_ = peers_math_ == F32Math::tf32 ? Cuda::compute_tf32 : Cuda::compute_f32;
  /// Of the groups that are not empty.
  std::vector<int> rows_;
  std::array<std::vector<void*>, 3> addresses_;
  std::array<Cuda::Owned, 3> arrays_;
  bool can_group_ = cuda_.cublas.has("cublasGemmGroupedBatchedEx");
};

}  // namespace

std::unique_ptr<Contender> make_cublas_groups(const Device& device, std::shared_ptr<Task> task) {
  return std::make_unique<CuBlasGroups>(device, std::move(task));
}

}  // namespace clgemm::cli::bench
