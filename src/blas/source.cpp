#include "blas/source.hpp"

#include "gemm/families/cpu/cores.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {

RegionArgument region_argument(const View& view) {
  const Region region(view.layout, view.structure);
  const Index parts = parts_of(view.type);
  return {argument(region.layout, parts, view.conjugate),
          view.layout.rows,
          view.layout.cols,
          region.band.below,
          region.band.above,
          region.row_growth * parts,
          region.col_growth * parts,
          view.structure.unit_diagonal ? 1 : 0};
}

RegionArgument without_diagonal(const View& triangle) {
  RegionArgument region = region_argument(triangle);
  (triangle.structure.triangle == Triangle::lower ? region.above : region.below) = -1;
  return region;
}

int natural_width(const Steps& steps, Type type) {
  return steps.in_threads() ? engine::register_width(type, steps.device())
                            : engine::run_length(type) * parts_of(type);
}

int stored_width(const Steps& steps, Type type) {
  const bool doubled = steps.group_size(2) > 1 && is_16_bit(type) && !has_few_registers(steps);
  return natural_width(steps, type) * (doubled ? 2 : 1);
}

bool has_few_registers(const Steps& steps) {
  return steps.device().kind != DeviceKind::cpu && steps.gpu().item_registers <= 128;
}

bool lies_along_rows(const View& view) {
  return view.structure.packed ? view.layout.row_stride == 0 : view.layout.lies_along_rows();
}

View along_rows(const View& view) { return lies_along_rows(view) ? view : view.transposed(); }

bool has_aligned_rows(const Steps& steps, const View& view, Index run) {
  const Layout& layout = view.layout;
  const Index row_stride = layout.rows == 1 ? 0 : layout.row_stride;
  const Index batch_stride = layout.batch == 1 ? 0 : layout.batch_stride;
  return !view.structure.packed && layout.col_stride == 1 &&
         (layout.offset | row_stride | batch_stride) % run == 0 &&
         steps.aligns(view.buffer, run * size_of(view.type));
}

ProgramSource start_source(const Steps& steps, Type input, Type output, int width, Index items) {
  ProgramSource source = engine::arithmetic_source(input, output, steps.device(), width);
  source.define("ITEMS", items);
  source.define("FIXED_GRID", steps.device().needs_widest_grid_first);
  source.include({cl_kernels::thread, cl_kernels::region, cl_kernels::arithmetic});
  return source;
}

}  // namespace clgemm::blas
