// What the planner may know of a device. Plain data, so that it can be recorded and replayed.
#pragma once

#include "core/types.hpp"

#include <array>
#include <set>
#include <string>

namespace clgemm {

enum class DeviceKind { cpu, gpu, other };

/// The instructions for small products of matrices that a compiler offers, other than NVIDIA's.
enum class MatrixUnit {
  none,
  wmma_gfx11,  ///< AMD's RDNA 3.
  wmma_gfx12,  ///< RDNA 4.
  mfma,        ///< CDNA 2 and later.
  xmx,         ///< Intel's, in sub-groups of 8 (Xe-HPG) or 16 (Xe-HPC and Xe2).
};

/// How a compiler spells the dot product of four pairs of i8, if the device has it.
enum class DotProduct { none, khronos, amd, arm };

struct DeviceFacts {
  std::string name;
  std::string vendor;
  std::string version;
  std::string driver;
  std::string platform;
  std::string platform_version;
  DeviceKind kind = DeviceKind::other;
  Index compute_units = 1;  ///< Cores or whole multiprocessors, however the driver counts.
  Index reported_units = compute_units;  ///< The driver's own count, which only names the device.
  Index max_group_size = 1;
  std::array<Index, 3> max_group_extents{1, 1, 1};
  Index local_memory = 0;  ///< Bytes, as are the next two.
  Index global_memory = 0;
  Index max_allocation = 0;
  int vector_width = 1;      ///< f32 values per vector register.
  int sm_version = 0;        ///< On NVIDIA's runtime, ten times the compute capability; else 0.
  std::string architecture;  ///< As its compiler names it, such as "gfx1100"; or empty.
  Index sub_group_size = 0;  ///< The fewest work-items that run in step, or 0 if it does not say.
  MatrixUnit matrix_unit = MatrixUnit::none;
  DotProduct dot_product = DotProduct::none;
  /// The extensions of a CPU that kernels may use by inline assembly, such as "avx512_vnni".
  std::set<std::string, std::less<>> instructions;
  /// Tells CPUs of one name apart, by a digest of the features that the host reports; else empty.
  std::string processor;
  /// If not 0, the runtime ends a work-item's loops, without a word, after so many turns in all.
  Index loop_limit = 0;
  /// PoCL 5's driver for CPUs aborts if a kernel is launched on a wider grid than ever before while
  /// it is running.
  bool needs_widest_grid_first = false;
  bool emulates_local_memory = false;  ///< In global memory, so that it is no faster.
  bool has_f16 = false;
  bool has_f64 = false;
  bool has_fma = false;
  bool has_out_of_order_queues = false;
  /// Why none of our kernels can run, as in "it has no compiler". Empty, if they can.
  std::string why_unusable;

  bool usable() const { return why_unusable.empty(); }
  bool supports(Type type) const { return has_f64 || !is_double(type); }
  bool is_zink() const { return is_mesa() && name.starts_with("zink"); }  ///< Over Vulkan.
  bool is_oclgrind() const { return platform == "Oclgrind"; }
  bool is_mesa() const { return platform == "rusticl"; }
  bool operator==(const DeviceFacts&) const = default;
};

constexpr std::string_view name_of(DeviceKind kind) {
  return kind == DeviceKind::cpu ? "cpu" : kind == DeviceKind::gpu ? "gpu" : "other";
}

}  // namespace clgemm
