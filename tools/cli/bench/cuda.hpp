// CUDA's driver and cuBLAS, on the device that has the OpenCL device's name.
#pragma once

#include "cli/bench/peer.hpp"
#include "core/text.hpp"

namespace clgemm::cli::bench {

/// The libraries, and a context and a handle that last as long as the process. All of this throws
/// Unavailable.
struct Cuda {
  // Values from cuBLAS's header.
  static constexpr int compute_f32 = 68, compute_f64 = 70, compute_i32 = 72, compute_tf32 = 77;
  static constexpr int plain = 0, transposed = 1;
  static constexpr int not_supported = 15;
  static constexpr int default_algorithm = -1;

  using Owned = std::shared_ptr<void>;

  explicit Cuda(const std::string& device_name);
  /// A process benchmarks one device.
  static const Cuda& of(const Device& device);
  static int data_type(Type type);

  std::string version() const;
  Owned allocate(std::size_t bytes) const;
  Owned upload(std::span<const std::byte> bytes) const;
  void write(const Owned& memory, std::span<const std::byte> bytes) const;
  void read(const Owned& memory, Bytes& bytes) const;
  void finish() const;

  Library driver{"libcuda.so.1"};
  Library cublas{"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so",
                 "libcublas.so"};
  void* context = nullptr;
  void* handle = nullptr;
};

/// For a function that returns 0 unless it fails.
template <class... Arguments>
void checked(const Library& library, const std::string& function, Arguments... arguments) {
  if (const int status = library.call<int>(function, arguments...); status != 0)
    throw Unavailable(formatted("{} returned {}", function, status));
}

/// A product that BLAS's words cannot say, with a row-major A and C and no epilogue. cuBLAS is
/// column-major, so it gets the transpose of the whole equation.
class CudaProduct : public Contender {
 public:
  void finish() final { cuda_.finish(); }
  void use_way(std::size_t way) final;

 protected:
  CudaProduct(const Device& device, std::shared_ptr<Task> task);

  /// Of an element of A (0), B (1) or C (2).
  void* address(std::size_t operand, Index entry = 0, Index row = 0) const;

  const Cuda& cuda_;
  const Workload& workload_ = task_->workload();
  const Product& product_ = workload_.product;
  const float alpha_ = static_cast<float>(product_.alpha.real());
  const float beta_ = static_cast<float>(product_.beta.real());
  std::size_t way_ = 0;

 private:
  void write(std::size_t operand, const HostMatrix& from) final;
  void read(std::size_t operand, HostMatrix& to) final;

  std::array<Cuda::Owned, 3> memory_;
};

std::unique_ptr<Contender> make_cublas_groups(const Device& device, std::shared_ptr<Task> task);

}  // namespace clgemm::cli::bench
