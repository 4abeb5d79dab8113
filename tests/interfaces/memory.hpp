// Odd places for a matrix to lie.
#pragma once

#include "support/rig.hpp"

#include <list>

namespace clgemm::test {

inline std::size_t base_alignment(const Rig& rig) {
  return rig.device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
}

inline cl::Buffer sub_buffer(cl::Buffer parent, std::size_t origin, std::size_t size) {
  const cl_buffer_region region{origin, size};
  return parent.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

/// Host memory that is aligned to a real part, and no further. It must outlive its buffers.
class SkewedMemory {
 public:
  /// A copy of the matrix. With an `origin`, that is a sub-buffer.
  cl::Buffer hold(const Rig& rig, const HostMatrix& matrix, std::size_t origin) {
    const Bytes& bytes = matrix.bytes;
    const std::size_t skew = size_of(matrix.type) / parts_of(matrix.type);
    std::byte* start = blocks_.emplace_back(skew + origin + bytes.size()).data() + skew;
    std::ranges::copy(bytes, start + origin);
    const cl::Buffer whole(rig.context, CL_MEM_USE_HOST_PTR, origin + bytes.size(), start);
    return origin == 0 ? whole : sub_buffer(whole, origin, bytes.size());
  }

 private:
  std::list<Bytes> blocks_;
};

/// Two of these many bytes, and a little more, are the largest buffer that tests ask for.
inline constexpr Index leap_bytes = Index{1} << 31;
inline constexpr Index far_buffer_bytes = 2 * leap_bytes + (Index{1} << 15);

}  // namespace clgemm::test

#define SKIP_UNLESS_FAR(rig)                                                   \
  if ((rig).device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() < far_buffer_bytes) \
  SKIP_TEST("the device has no buffers of 4 GiB")
