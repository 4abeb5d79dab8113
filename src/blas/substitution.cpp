#include "blas/substitution.hpp"

#include "blas/trial.hpp"
#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {
namespace {

/// Member for member as System in cl_kernels/blas/substitution.cl.
struct SystemArgument {
  RegionArgument a;
  arguments::View x;
  Index batch;
};

/// The kernel knows only lower triangles that start at row 0. An upper one is such a triangle, if
/// its rows and columns are counted backwards.
SystemArgument system_within(const View& a, const View& x, Range rows) {
  const bool lower = a.structure.triangle == Triangle::lower;
  const Index start = lower ? rows.first : rows.end - 1;
  const auto recount = [&](Index& offset, Index& stride, Index growth) {
    offset += start * stride + growth * (start * (start + 1) / 2);
    stride = lower ? stride + growth * start : -stride - growth * (start + 1);
  };
  SystemArgument system{region_argument(a), argument(x), x.layout.batch};
  RegionArgument& region = system.a;
  recount(region.view.offset, region.view.row_stride, region.row_growth);
  recount(region.view.offset, region.view.col_stride, region.col_growth);
  recount(system.x.offset, system.x.row_stride, 0);
  region.rows = region.cols = rows.size();
  if (!lower) std::swap(region.below, region.above);
  return system;
}

/// One program.
class Substitution {
 public:
  Substitution(const Steps& steps, const View& a, Type x, bool relay)
      : a_type_(a.type), x_type_(x), by_rows_(lies_along_rows(a)), relay_(relay) {
    const Index bytes = size_of(sum_type(a.type)), most_items = steps.group_size(256);
    // A work-item holds its part of two tiles, and local memory has one and some vectors.
    const Index part_bytes = has_few_registers(steps) ? 32 : 128;
    const Index most_bytes = std::min(part_bytes * most_items, steps.device().local_memory * 3 / 4);
    tile_ = std::min<Index>(64, most_items);
    while (tile_ * tile_ * bytes > most_bytes) tile_ /= 2;
    items_ = std::min(most_items, tile_ * tile_);
  }

  Index tile() const { return tile_; }

  /// Relay in cl_kernels/blas/relay.cl, and the unknowns.
  Index relay_bytes(Index unknowns) const { return 128 + unknowns * size_of(sum_type(a_type_)); }

  /// `relay` is the workspace, if the program needs it.
  void launch(Steps& steps, const View& a, const View& x, Range rows, cl_mem relay) const {
    const Index blocks = ceil_div(rows.size(), tile_), batch = x.layout.batch;
    if (relay_) steps.start_relay(relay_bytes(batch * rows.size()));
    // At worst, one work-item goes through all of each diagonal tile.
    const Index turns = blocks * (blocks + tile_ * (tile_ + 4)) / 2;
    steps.launch(source(steps), "solve", steps.grid(relay_ ? batch * blocks : batch, items_, turns),
                 {system_within(a, x, rows), {a.buffer, x.buffer, relay}},
                 [this](Trial& trial) { prove(trial); });
  }

 private:
  ProgramSource source(const Steps& steps) const {
    ProgramSource source = start_source(steps, a_type_, x_type_, 2, items_);
    source.define("TILE", tile_);
    source.define("PANEL", std::min<Index>(is_complex(a_type_) ? 4 : 8, tile_));
    source.define("BY_ROWS", by_rows_);
    source.define("RELAY", relay_);
    source.include(
        {cl_kernels::write_run, cl_kernels::elements, cl_kernels::relay, cl_kernels::substitution});
    return source;
  }

  void prove(Trial& trial) const {
    const Index n = 2 * tile_ + 11, batch = 2;
    cl_mem relay = relay_ ? trial.steps.workspace(relay_bytes(batch * n)) : nullptr;
    const Structure structures[] = {
        {.triangle = Triangle::lower},
        {.triangle = Triangle::upper, .unit_diagonal = true, .band = Band{0, 9}},
        {.triangle = Triangle::upper, .packed = true}};
    for (const Structure& structure : structures) {
      const bool odd = structure.band.has_value();
      const Sample a =
          trial.triangle(a_type_, n, odd ? batch : 1,
                         {.by_rows = by_rows_, .conjugate = odd, .structure = structure});
      const KnownProduct known(a, a_type_);
      const Sample x = trial.vector(x_type_, n, a.view.layout.batch,
                                    {.strided = odd, .conjugate = odd}, known.product);
      trial.expect(x, known.factor);
      launch(trial.steps, a.view, x.view, {0, n}, relay);
    }
  }

  Type a_type_, x_type_;
  bool by_rows_, relay_;
  Index tile_, items_;
};

}  // namespace

void solve_in_group(Steps& steps, const View& a, const View& x, Range rows) {
  Substitution(steps, a, x.type, false).launch(steps, a, x, rows, nullptr);
}

bool solve_in_relay(Steps& steps, const View& a, const View& x) {
  if (!steps.may_relay()) return false;
  const Substitution program(steps, a, x.type, true);
  const Index n = x.layout.rows;
  if (n <= 2 * program.tile()) return false;  // Clearing the workspace would cost more.
  cl_mem relay = steps.workspace(program.relay_bytes(x.layout.batch * n));
  if (relay != nullptr) program.launch(steps, a, x, {0, n}, relay);
  return relay != nullptr;
}

}  // namespace clgemm::blas
