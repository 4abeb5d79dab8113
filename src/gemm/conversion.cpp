#include "gemm/conversion.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/arguments.hpp"
#include "runtime/trial.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

int conversion_width(const DeviceFacts& device) { return device.kind == DeviceKind::cpu ? 16 : 8; }

/// The runs of a line that a work-group takes side by side, and its lines.
std::pair<Index, Index> conversion_group(const DeviceFacts& device) {
  if (device.kind == DeviceKind::cpu) return {1, 1};
  const Index runs = std::min({Index{32}, device.max_group_size, device.max_group_extents[0]});
  return {runs, std::min({Index{8}, device.max_group_size / runs, device.max_group_extents[1]})};
}

void prove_conversion(runtime::Trial& trial, const Conversion& conversion) {
  const DeviceFacts& device = trial.device();
  const Scaling scaling = conversion.scaling.value_or(Scaling{});
  const auto block = [](Index i, int length) { return length == 0 ? 0 : i / length; };
  const Index lines = std::min(scaling.outer, 256) + 11;
  // An aligned copy writes its padding.
  const Index length = 512 + (has_blocks(conversion.from) || conversion.to_aligned ? 0 : 37);
  const auto from = has_blocks(conversion.from)
                        ? trial.blocks(conversion.from, lines, length, 2, {}, lines)
                        : trial.matrix(conversion.from, lines, length, 2, {},
                                       trial.small_values(conversion.from));
  const auto scales =
      trial.matrix(Type::f32, block(lines, scaling.outer) + 1, block(length, scaling.depth) + 1, 2,
                   {}, trial.small_values(Type::f32));
  const auto to = trial.matrix(conversion.to, lines, length, 2,
                               {.alignment = conversion.to_aligned ? 32 : 1}, nullptr);
  trial.expect(to, [=](Index entry, Index line, Index p) {
    const Scalar scale = scales.host.at(entry, block(line, scaling.outer), block(p, scaling.depth));
    return from.host.at(entry, line, p) * (conversion.scaling ? scale : 1);
  });

  runtime::Arguments bound;
  for (const Index extent : {lines, length, Index{2}}) bound.add_member(extent);
  for (const runtime::View& view : {from.view, scales.view, to.view}) {
    bound.add_member(arguments::argument(view));
    bound.add_buffer(view.buffer);
  }
  // Too few work-groups for the job, so that they stride.
  runtime::Grid grid = conversion_grid(1, 1, 1, device);
  if (device.needs_widest_grid_first) grid.groups[1] = widest_striding_grid;
  trial.launch(trial.kernel({}, "convert", grid, {}), grid, bound, true);
}

}  // namespace

Program program_of(const Conversion& conversion, const DeviceFacts& device) {
  const Scaling scaling = conversion.scaling.value_or(Scaling{});
  const auto [runs, lines] = conversion_group(device);
  runtime::ProgramSource source =
      arithmetic_source(any_coded_type, conversion.to, device, conversion_width(device));
  source.define("FORMAT", name_of(conversion.from));
  source.define("SCALED", conversion.scaling.has_value());
  source.define("SCALE_LINES", scaling.outer);
  source.define("SCALE_LENGTH", scaling.depth);
  source.define("TO_ALIGNED", conversion.to_aligned);
  source.define("GROUP_RUNS", runs);
  source.define("GROUP_LINES", lines);
  source.include({cl_kernels::formats, cl_kernels::convert});
  return {{formatted("convert:{} to {}", name_of(conversion.from), name_of(conversion.to)),
           std::move(source)},
          {.own = [conversion](runtime::Trial& trial) { prove_conversion(trial, conversion); }}};
}

runtime::Grid conversion_grid(Index lines, Index length, Index batch, const DeviceFacts& device) {
  const auto [runs, abreast] = conversion_group(device);
  const auto groups = [](Index extent, Index size) {
    return std::min(ceil_div(extent, size), widest_striding_grid / size);
  };
  // A CPU's thread takes 8192 elements of a line.
  const Index each = device.kind == DeviceKind::cpu ? 8192 : conversion_width(device);
  const Index across = groups(ceil_div(length, each), runs), down = groups(lines, abreast);
  return {{across, down, std::min(groups(batch, 1), (Index{1} << 30) / across / down)},
          {runs, abreast, 1}};
}

}  // namespace clgemm::engine
