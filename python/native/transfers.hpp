// Large NumPy arrays go the host BLAS's way to a device that does not work in the host's memory.
#pragma once

#include "host/device/pipeline.hpp"
#include "view.hpp"

#include <mutex>
#include <optional>
#include <span>

namespace clgemm::python {

/// C = alpha * A * B + beta * C. Each matrix's `buffer` is its address in the host.
struct HostProduct {
  clgemm_scalar alpha;
  clgemm_matrix a, b;
  clgemm_scalar beta;
  clgemm_matrix c;
  clgemm_f32_math math;
};

/// Threads take turns.
class Transfers {
 public:
  /// Arrays are large from `least_bytes`. The pipeline takes at most `memory` of the device's.
  Transfers(cl::CommandQueue queue, const Handle& handle, std::size_t least_bytes, Index memory);

  bool is_large(std::size_t bytes) const { return bytes >= least_bytes_; }
  /// What a buffer must hold for so many bytes to pass.
  static std::size_t room_for(std::size_t bytes);

  /// Through pinned memory. Both return when the bytes have arrived.
  void upload(std::span<std::byte> memory, const cl::Buffer& buffer);
  void download(const cl::Buffer& buffer, const cl::Event& after, std::span<std::byte> memory);

  /// In tiles, which travel while others are multiplied. False, if that cannot serve the product.
  bool multiply(const HostProduct& product);

 private:
  template <class Work>
  void with_pipeline(Work work);

  cl::CommandQueue queue_;
  const Handle& handle_;
  std::size_t least_bytes_;
  Index memory_;
  std::mutex mutex_;
  std::optional<host::device::Pipeline> pipeline_;
};

}  // namespace clgemm::python
