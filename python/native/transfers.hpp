// The way of NumPy's arrays to a device that does not work in the host's memory. Large ones take
// the host BLAS's.
#pragma once

#include "host/device/pipeline.hpp"
#include "view.hpp"

#include <map>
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

/// Threads take turns on the pipeline.
class Transfers {
 public:
  /// Arrays are large from `least_bytes`. The pipeline takes at most `memory` of the device's.
  Transfers(cl::CommandQueue queue, const Handle& handle, std::size_t least_bytes, Index memory);

  bool is_large(std::size_t bytes) const { return bytes >= least_bytes_; }

  /// A buffer for an array of so many bytes, with room to round them up to 16. Making one takes
  /// longer than a small call, so those that are not large are kept once the device is done.
  cl::Buffer lend(std::size_t bytes);
  void take_back(cl::Buffer buffer, std::size_t bytes);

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
  std::mutex spares_mutex_, pipeline_mutex_;
  std::multimap<std::size_t, cl::Buffer> spares_;  ///< By their size, a power of two.
  std::optional<host::device::Pipeline> pipeline_;
};

}  // namespace clgemm::python
