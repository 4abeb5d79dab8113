// Buffers whose lack of memory is an error that can be caught. It is all inline, so that clients of
// the public interface can share it.
#pragma once

#include <CL/opencl.hpp>

#include <cstddef>

namespace clgemm::runtime {

inline bool is_cpu(const cl::Device& device) {
  // Simulators claim every type.
  return (device.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) ==
         CL_DEVICE_TYPE_CPU;
}

inline cl::Buffer make_buffer(const cl::Context& context, bool for_cpu, std::size_t bytes) {
  // Without the flag, PoCL allocates at the first command, and aborts if that fails.
  const cl_mem_flags at_once = for_cpu ? CL_MEM_ALLOC_HOST_PTR : 0;
  return {context, CL_MEM_READ_WRITE | at_once, bytes};
}

}  // namespace clgemm::runtime
