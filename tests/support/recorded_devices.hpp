// Facts of devices that the tests cannot reach.
#pragma once

#include "core/device_facts.hpp"

namespace clgemm::test {

inline DeviceFacts h200() {
  return {.name = "NVIDIA H200",
          .vendor = "NVIDIA Corporation",
          .platform = "NVIDIA CUDA",
          .kind = DeviceKind::gpu,
          .compute_units = 132,
          .max_group_size = 1024,
          .max_group_extents = {1024, 1024, 64},
          .local_memory = 48 << 10,
          .has_f64 = true,
          .has_fma = true};
}

/// PoCL, with `vector_width` floats to a register.
inline DeviceFacts pocl(int vector_width, Index cores, Index local_memory) {
  return {.name = "cpu",
          .platform = "Portable Computing Language",
          .platform_version = "OpenCL 3.0 PoCL 5.0",
          .kind = DeviceKind::cpu,
          .compute_units = cores,
          .max_group_size = 4096,
          .max_group_extents = {4096, 4096, 4096},
          .local_memory = local_memory,
          .vector_width = vector_width,
          .has_f64 = true,
          .has_fma = true};
}

}  // namespace clgemm::test
