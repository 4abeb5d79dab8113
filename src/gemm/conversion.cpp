#include "gemm/conversion.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/arguments.hpp"
#include "runtime/trial.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

/// How a work-group shares out its tile.
struct ConversionTile {
  int width;
  Index group_runs, group_lines, item_runs, item_lines;

  Index length() const { return group_runs * item_runs * width; }
  Index lines() const { return group_lines * item_lines; }
};

ConversionTile tile_of(const Conversion& conversion, const DeviceFacts& device) {
  using Walk = Conversion::Walk;
  if (conversion.in_threads) {
    if (conversion.walk >= Walk::along) return {16, 1, 1, 256, 2};
    return {16, 1, 1, conversion.walk == Walk::across ? 2 : 16, 128};
  }
  // The broader end moves 16 bytes at a time.
  const auto is_broad = [](Type type) { return !has_blocks(type) && size_of(type) > 2; };
  const int width = is_broad(conversion.from.type) || is_broad(conversion.to.type) ? 4 : 8;
  const Index items = std::min<Index>(128, device.max_group_size);
  auto runs = static_cast<Index>(conversion.walk);
  while (runs > 1 && runs > std::min(items, device.max_group_extents[0])) runs /= 2;
  return {width, runs, std::min(items / runs, device.max_group_extents[1]), 4, 1};
}

/// One end's scales in a proof: powers of two, so that quotients are exact too.
struct TrialScales {
  Scaling scaling;
  runtime::Trial::Matrix matrix;

  static Index block(Index i, int length) { return length == 0 ? 0 : i / length; }
  TrialScales(runtime::Trial& trial, const Conversion::End& end, Index lines, Index length)
      : scaling(end.scaling.value_or(Scaling{})),
        matrix(trial.matrix(Type::f32, block(lines, scaling.outer) + 1,
                            block(length, scaling.depth) + 1, 2, {},
                            [&, small = trial.small_values(Type::f32)](auto... at) {
                              return end.scaling ? std::exp2(small(at...).real()) : 1;
                            })) {}
  double at(Index entry, Index line, Index p) const {
    return matrix.host.at(entry, block(line, scaling.outer), block(p, scaling.depth)).real();
  }
};

void prove_conversion(runtime::Trial& trial, const Conversion& conversion) {
  const DeviceFacts& device = trial.device();
  const ConversionTile tile = tile_of(conversion, device);
  const Conversion::End source = conversion.from, target = conversion.to;
  const Index lines = tile.lines() + 3;
  const Index length = round_up(tile.length() + 37, format_of(source.type).block_length);
  const auto storage = [](const Conversion::End& end) {
    return runtime::Trial::Storage{.alignment = end.aligned ? 16 : 1};
  };
  const auto from = has_blocks(source.type)
                        ? trial.blocks(source.type, lines, length, 2, storage(source), lines)
                        : trial.matrix(source.type, lines, length, 2, storage(source),
                                       trial.small_values(source.type));
  const auto to = trial.matrix(target.type, lines, length, 2, storage(target), nullptr);
  const TrialScales from_scales(trial, source, lines, length),
      to_scales(trial, target, lines, length);
  trial.expect(to, [=](Index entry, Index line, Index p) {
    const double x = from.host.at(entry, line, p).real() * from_scales.at(entry, line, p) /
                     to_scales.at(entry, line, p);
    if (target.type == Type::i8) return std::clamp(x, -128.0, 127.0);
    if (target.type == Type::e4m3) return std::clamp(x, -448.0, 448.0);
    return conversion.negates ? -x : x;
  });

  runtime::Arguments bound;
  for (const Index extent : {lines, length, Index{2}}) bound.add_member(extent);
  for (const runtime::View& view :
       {from.view, from_scales.matrix.view, to.view, to_scales.matrix.view}) {
    bound.add_member(arguments::argument(view));
    bound.add_buffer(view.buffer);
  }
  // Too few work-groups for the job, so that they stride.
  runtime::Grid grid = grid_of(conversion, 1, 1, 1, device);
  if (device.needs_widest_grid_first) grid.groups[1] = widest_striding_grid / tile.group_lines;
  trial.launch(trial.kernel({}, "convert", grid, {}), grid, bound, true);
}

void define_end(runtime::ProgramSource& source, const std::string& name,
                const Conversion::End& end) {
  source.define(name, name_of(end.type));
  source.define(name + "_DOUBLE", is_double(end.type));
  source.define(name + "_ALIGNED", end.aligned);
  source.define(name + "_SCALED", end.scaling.has_value());
  source.define(name + "_SCALE_LINES", end.scaling.value_or(Scaling{}).outer);
  source.define(name + "_SCALE_LENGTH", end.scaling.value_or(Scaling{}).depth);
}

}  // namespace

Program program_of(const Conversion& conversion, const DeviceFacts& device) {
  const ConversionTile tile = tile_of(conversion, device);
  const auto [from, to] = std::pair(conversion.from.type, conversion.to.type);
  runtime::ProgramSource source = arithmetic_source(any_coded_type, Type::f32, device, tile.width);
  define_end(source, "FROM", conversion.from);
  define_end(source, "TO", conversion.to);
  source.define("TO_SHORT", size_of(to) < 4);
  source.define("SATURATES", conversion.to.scaling.has_value());
  source.define("NEGATES", conversion.negates);
  // Threads are the routines' way without anything that OpenCL does not promise.
  source.define("SM_VERSION", conversion.in_threads ? 0 : device.sm_version);
  source.define("AS_FOR_GPUS", !conversion.in_threads);
  source.define("GROUP_RUNS", tile.group_runs);
  source.define("GROUP_LINES", tile.group_lines);
  source.define("ITEM_RUNS", tile.item_runs);
  source.define("ITEM_LINES", tile.item_lines);
  source.include(
      {cl_kernels::block_scales, cl_kernels::formats, cl_kernels::encode, cl_kernels::convert});
  return {{formatted("convert:{} to {}", name_of(from), name_of(to)), std::move(source)},
          {.own = [conversion](runtime::Trial& trial) { prove_conversion(trial, conversion); }}};
}

runtime::Grid grid_of(const Conversion& conversion, Index lines, Index length, Index batch,
                      const DeviceFacts& device) {
  const ConversionTile tile = tile_of(conversion, device);
  const auto groups = [](Index extent, Index each, Index items) {
    return std::min(ceil_div(extent, each), widest_striding_grid / items);
  };
  const Index along = groups(length, tile.length(), tile.group_runs);
  const Index across = groups(lines, tile.lines(), tile.group_lines);
  return {{along, across, std::min(groups(batch, 1, 1), (Index{1} << 30) / along / across)},
          {tile.group_runs, tile.group_lines, 1}};
}

}  // namespace clgemm::engine
