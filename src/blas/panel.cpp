#include "blas/panel.hpp"

#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

#include <numeric>

namespace clgemm::blas {
namespace {

/// Local memory holds up to three blocks, and rusticl counts them twice.
Index places_in_a_block(const DeviceFacts& device, Type type) {
  const Index bytes = std::min<Index>(32768, device.local_memory / 8);
  const Index places = std::max<Index>(round_down(bytes / size_of(sum_type(type)), 16), 16);
  return device.loop_limit != 0 ? std::min<Index>(places, 1024) : places;
}

}  // namespace

Panels::Panels(const Steps& steps, const View& a)
    : type(a.type),
      run(natural_width(steps, a.type) / parts_of(a.type)),
      block(places_in_a_block(steps.device(), a.type)),
      contiguous(a.layout.col_stride == 1) {}

ProgramSource Panels::source(const Steps& steps, Type vectors) const {
  ProgramSource source = start_source(steps, type, vectors, natural_width(steps, type), 1);
  source.define("CONTIGUOUS", contiguous);
  source.define("PANEL", lines);
  source.define("BLOCK", block);
  source.include({cl_kernels::write_run, cl_kernels::elements, cl_kernels::range,
                  cl_kernels::masked, cl_kernels::panel});
  return source;
}

Index Panels::lead(Index places) const {
  constexpr Index bytes_in_flight = 4096;
  return round_up(ceil_div(bytes_in_flight, places * size_of(type)), lines);
}

Index jobs_for_each_entry(const Steps& steps, const View& a, Index batch) {
  const Index cores = steps.device().compute_units;
  // A large batch evens itself out.
  if (batch >= 8 * cores) return 1;
  const Index jobs = cores / std::gcd(cores, batch);
  return jobs > 1 && a.structure.triangle != Triangle::both ? 2 * jobs : jobs;
}

}  // namespace clgemm::blas
