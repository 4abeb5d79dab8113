#include "gemm/hardware.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>

namespace clgemm::engine {
namespace {

/// One of NVIDIA's for computing centres. The rates are those of an H200, which was measured.
constexpr Gpu for_computing(int sm, Index local_memory) {
  return {.first_sm = sm,
          .last_sm = sm,
          .local_memory = local_memory,
          .memory_rate = 19,
          .f64_rate = 64,
          .has_fast_tensor_cores = true};
}

/// One for graphics. The rates are estimates: memory at a third of the others' speed, and f64 at a
/// small fraction of f32's.
constexpr Gpu for_graphics(int first_sm, int last_sm, Index local_memory) {
  return {.first_sm = first_sm,
          .last_sm = last_sm,
          .local_memory = local_memory,
          .memory_rate = 6,
          .f64_rate = 4};
}

/// The first row that matches counts. NVIDIA's local memory is from the table of compute
/// capabilities in its CUDA programming guide.
constexpr std::array gpus{
    for_computing(80, 163 << 10),         // A100
    for_computing(90, 227 << 10),         // H100, H200
    for_computing(100, 227 << 10),        // B200
    for_graphics(87, 87, 163 << 10),      // Jetson Orin
    for_graphics(80, INT_MAX, 99 << 10),  // RTX 30 and later
    // NVIDIA's before sm_80, or under another driver; then any other. Neither has been measured.
    Gpu{.vendor = "NVIDIA", .local_memory = 64 << 10, .memory_rate = 6, .f64_rate = 4},
    Gpu{.local_memory = 64 << 10, .memory_rate = 6, .f64_rate = 4, .has_item_registers = false},
};

}  // namespace

const Gpu& gpu_of(const DeviceFacts& device) {
  return *std::ranges::find_if(gpus, [&](const Gpu& gpu) {
    return device.sm_version >= gpu.first_sm && device.sm_version <= gpu.last_sm &&
           device.vendor.find(gpu.vendor) != std::string::npos;
  });
}

double Gpu::multiply_adds(Type sums) const {
  const double reals = is_double(sums) ? f64_rate : is_integer(sums) ? i32_rate : f32_rate;
  return is_complex(sums) ? reals / 4 : reals;
}

Index Gpu::resident_groups(Index items, Index registers_each, Index local_bytes) const {
  const Index threads = round_up(items, warp);
  const Index taken =
      threads * round_up(std::min(registers_each, item_registers), register_granule);
  return std::max<Index>(std::min({most_groups, most_items / threads, registers / taken,
                                   (local_memory + local_reserve) / (local_bytes + local_reserve)}),
                         1);
}

double Gpu::busy_alone(double busy, Index items) const {
  return busy * std::max(items_to_hide_waits / static_cast<double>(items), 1.0);
}

}  // namespace clgemm::engine
