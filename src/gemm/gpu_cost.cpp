#include "gemm/gpu_cost.hpp"

#include "core/arithmetic.hpp"
#include "gemm/split_k.hpp"

#include <cmath>

namespace clgemm::engine {
namespace {

constexpr double launch = 5000;
constexpr double memory_latency = 1000;
/// What a compute unit can draw from the level-2 cache in a cycle.
constexpr double cache_rate = 56;

double real(Index count) { return static_cast<double>(count); }

/// Bytes in a cycle. OpenCL does not tell, but makers keep it in step with the compute units.
double memory_rate(const DeviceFacts& device) {
  return real(device.compute_units) * (is_for_computing(device) ? 16 : 6);
}

/// The time of activities that overlap, but not perfectly.
double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time;
  return std::sqrt(std::sqrt(sum));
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

double cycles_of(const Work& work, const Problem& problem, const DeviceFacts& device) {
  const Spans spans = spans_of(problem, work.split_k);
  const double steps = real(ceil_div(spans.length, work.step_k));
  const double jobs = real(work.tiles) * real(spans.count);
  const double each = std::ceil(jobs / real(device.compute_units));
  const double waves = std::ceil(each / real(work.resident));

  const double a_bytes = operand_bytes(problem.m, problem.a, problem);
  const double b_bytes = operand_bytes(problem.n, problem.b, problem);
  const double c_elements = real(problem.m) * real(problem.n) * real(problem.batch);
  double cycles = launch + overlapped({each * (steps * work.step_busy + work.tile_busy),
                                       waves * (steps * work.step_alone + work.tile_alone),
                                       each * real(spans.length) * work.tile_bytes / cache_rate,
                                       (a_bytes + b_bytes + c_elements * size_of(problem.output)) /
                                           memory_rate(device)});

  const Repacking& copies = work.repacking;
  const double growth = copies.terms > 1 ? copies.terms / 2.0 : 1;
  if (copies.a) cycles += launch + a_bytes * (1 + growth) * 1.3 / memory_rate(device);
  if (copies.b)
    cycles +=
        launch + b_bytes * (1 + growth * (copies.as_reals ? 2 : 1)) * 1.3 / memory_rate(device);
  if (work.split_k > 1) {
    const double partial_bytes = c_elements * real(spans.count) * size_of(sum_type(problem.input));
    cycles += launch + partial_bytes / memory_rate(device) +
              real(ceil_div(spans.count, 8)) * memory_latency / 2;
  }
  return cycles;
}

}  // namespace clgemm::engine
