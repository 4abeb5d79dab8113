#include "gemm/gpu_cost.hpp"

#include "core/arithmetic.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <cmath>

namespace clgemm::engine {
namespace {

/// What a launch takes of the host, which works ahead, and of the device.
constexpr double host_launch = 14000;
constexpr double device_launch = 8000;
constexpr double memory_latency = 1100;

double real(Index count) { return static_cast<double>(count); }

/// Bytes in a cycle. OpenCL does not tell, but makers keep it in step with the compute units.
double memory_rate(const DeviceFacts& device) {
  return real(device.compute_units) * (is_for_computing(device) ? 19 : 6);
}

/// The time of activities that overlap, but not perfectly.
double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += std::pow(time, 6);
  return std::pow(sum, 1.0 / 6);
}

double operand_bytes(Index outer, const Form& form, const Problem& problem) {
  return real(outer) * real(problem.k) * real(form.shared ? 1 : problem.batch) *
         size_of(problem.input);
}

}  // namespace

bool is_for_computing(const DeviceFacts& device) {
  return device.sm_version == 80 || device.sm_version == 90 || device.sm_version == 100;
}

Index true_local_memory(const DeviceFacts& device) {
  switch (device.sm_version) {
    case 80:
    case 87: return 163 << 10;
    case 90:
    case 100: return 227 << 10;
    default: return 99 << 10;
  }
}

Index resident_groups(Index items, Index registers, Index local_bytes, const DeviceFacts& device) {
  const Index local_memory = device.sm_version >= 80 ? true_local_memory(device) : 64 << 10;
  const Index threads = round_up(items, 32);
  return std::max<Index>(std::min({Index{32}, 2048 / threads,
                                   65536 / (threads * round_up(std::min<Index>(registers, 255), 8)),
                                   (local_memory + 1024) / (local_bytes + 1024)}),
                         1);
}

double plain_rate(Type input, const DeviceFacts& device) {
  const double reals = !is_double(input)          ? (is_integer(input) ? 64 : 128)
                       : is_for_computing(device) ? 64
                                                  : 4;
  return is_complex(input) ? reals / 4 : reals;
}

double busy_alone(double busy, Index items) { return busy * std::max(192 / real(items), 1.0); }

double cycles_of(const Work& work, const Problem& problem, const DeviceFacts& device) {
  const Repacking& copies = work.repacking;
  const double a_bytes = operand_bytes(problem.m, problem.a, problem);
  const double b_bytes = operand_bytes(problem.n, problem.b, problem);
  const double c_elements = real(problem.m) * real(problem.n) * real(problem.batch);
  const double bytes = a_bytes + b_bytes + c_elements * size_of(problem.output);
  const double streaming = bytes / memory_rate(device);

  // The device works through the tiles in waves, of which the last is seldom full.
  const Spans spans = spans_of(problem, work.split_k);
  const double steps = real(ceil_div(spans.length, work.tile.k));
  const double jobs = real(tiles_of(problem, work.tile.m, work.tile.n)) * real(spans.count);
  const double job_bytes =
      real(std::min(problem.m, work.tile.m) + std::min(problem.n, work.tile.n)) *
      real(spans.length) * size_of(problem.input);
  const auto wave = [&](double count) {
    const double each = std::ceil(count / real(device.compute_units));
    // Units that idle leave their power and their share of the cache to the others.
    const double haste = 1 - 0.3 * (1 - count / each / real(device.compute_units));
    return overlapped({haste * each * (steps * work.step_busy + work.tile_busy),
                       steps * work.step_alone + work.tile_alone,
                       haste * each * job_bytes / work.cache_rate, streaming * count / jobs});
  };
  const double full = real(device.compute_units * work.resident);
  const double earlier = std::ceil(jobs / full) - 1;
  double cycles = work.set_up + earlier * wave(full) + wave(jobs - earlier * full);

  // A copy reads its operand once, and writes at least as much.
  const double growth = copies.terms > 1 ? copies.terms / 2.0 : 1;
  const double copied = (copies.a ? a_bytes * (1 + growth) : 0) +
                        (copies.b ? b_bytes * (1 + growth * (copies.as_reals ? 2 : 1)) : 0);
  cycles += 1.1 * copied / memory_rate(device);
  if (work.split_k > 1) {
    const double partial_bytes = c_elements * real(spans.count) * size_of(sum_type(problem.input));
    cycles +=
        partial_bytes / memory_rate(device) + real(ceil_div(spans.count, 16)) * memory_latency;
  }
  const int launches = 1 + (copies.a ? 1 : 0) + (copies.b ? 1 : 0) + (work.split_k > 1 ? 1 : 0);
  return overlapped({cycles + launches * device_launch, launches * host_launch});
}

}  // namespace clgemm::engine
