// The cost of the wgmma family's plans, fitted to drawn shapes in bf16 and fp8 on an H200.
#include "core/arithmetic.hpp"
#include "gemm/families/nvidia/wgmma.hpp"

namespace clgemm::engine {
namespace {

/// The cycles that a line of 128 bytes takes to come from the level-2 cache, while all compute
/// units draw on that. If lines start on 16 bytes, every other one moves each of its sectors twice.
double line_cycles(int alignment) {
  return alignment == 16 ? 4.33 : alignment == 32 ? 2.88 : alignment == 64 ? 2.6 : 2;
}

/// Those of a step of an operand, whose tiles have so many outer positions on average.
double drawing_cycles(const Side& side, double outers, bool is_shallow) {
  // The copy engine is slow to fill up a short line with zeros, and no line is free.
  constexpr double filling_up = 2, least_across_k = 43;
  const double line = line_cycles(side.line_alignment);
  if (!side.form.along_k) return std::max(outers, least_across_k) * line;
  return outers * (line + (is_shallow ? filling_up : 0));
}

/// The cycles between two tiles anywhere on the device, if all draw the same small operand. It lies
/// in only a few slices of the cache.
double crowding_cycles(const Problem& problem) {
  const Side& small = problem.m < problem.n ? problem.a : problem.b;
  const Index bytes = std::min(problem.m, problem.n) * small.format().bytes(problem.k);
  if (bytes > 32 << 10 || (problem.batch > 1 && !small.form.shared)) return 0;
  return (5 + static_cast<double>(bytes) / 4096) * line_cycles(small.line_alignment);
}

/// The bytes of C that a compute unit writes in a cycle.
double writing_rate(const WgmmaConfig& config, const Problem& problem) {
  constexpr double by_engine = 53, by_rows = 18, by_quads = 25, singly = 4.8, partial_sums = 20;
  constexpr double half_sectors = 1.8;
  if (config.split_k > 1 && config.stream_k == 0 && config.fix_up == 0) return partial_sums;
  const double rate = config.boxes > 0 ? (can_engine_write_c(problem) ? by_engine : by_rows)
                                       : (problem.c.form.aligned ? by_quads : singly);
  return rate / (problem.c.line_alignment == 16 ? half_sectors : 1);
}

/// What the activation, a gate and a residual add for each element of a tile. Another team's main
/// loop hides most of it.
double fusing_cycles(const WgmmaConfig& config, const Problem& problem) {
  constexpr double smooth = 0.11, from_ring = 0.04, gathered = 0.15, hidden_by_team = 0.8;
  const Epilogue& epilogue = problem.epilogue;
  const bool is_smooth = epilogue.activation != Activation::none && epilogue.activation != relu;
  const double each = takes_beside_in_ring(config, problem) ? from_ring : gathered;
  const double all = (is_smooth ? smooth : 0) + (epilogue.gate ? each : 0) +
                     (epilogue.residual ? each : 0) + (epilogue.pre_activation ? gathered : 0);
  return config.teams > 1 ? (1 - hidden_by_team) * all : all;
}

/// The cycles that a warp group takes for a step, if it waits for each part and then promotes it.
double promoting_cycles(const WgmmaConfig& config, const Problem& problem) {
  constexpr double each_part = 194, each_column = 1.95, own_scale = 2.9, converting = 2;
  if (!config.promotes(problem)) return 0;
  const bool by_columns = ScaleSlots(config, problem).b == config.tile_n;
  return config.strips() * config.tile_n *
         (each_part / config.product_n(problem) + each_column + (by_columns ? own_scale : 0) +
          (problem.a.type == Type::i8 ? converting : 0));
}

/// By how much the tensor cores are slower than with one strip of bf16.
double slowness(const WgmmaConfig& config, const Problem& problem) {
  constexpr double two_strips = 1.05;  // Their ring is short, and they hold nothing back.
  // Promotion takes from their registers, their local memory and their power, as small tiles do.
  constexpr double promoted = 1.04, blocks = 0.11, own_scales = 0.54, converting = 0.25;
  constexpr double three_groups = 1.03, narrow_halves = 1.06;
  constexpr double each_line = 17.7, least_lines = 1.0 / 128 + 1.0 / 256;
  const double strips = config.strips() > 1 ? two_strips : 1;
  if (!config.promotes(problem)) return strips;
  const ScaleSlots slots(config, problem);
  // Each half reads all of A's strip, which a narrow one does not hide.
  const int columns = config.product_n(problem);
  const double halves = columns < config.tile_n && columns < 112 ? narrow_halves : 1;
  const double lines = 1.0 / config.tile_m + 1.0 / config.tile_n - least_lines;
  return strips * halves * (config.warps() > 8 ? three_groups : 1) * (1 + each_line * lines) *
         (promoted + (slots.bytes() > 0 ? blocks : 0) +
          (slots.b == config.tile_n ? own_scales : 0) +
          (problem.a.type == Type::i8 ? converting : 0));
}

double mean_tile(Index extent, Index tile) {
  return static_cast<double>(extent) / static_cast<double>(ceil_div(extent, tile));
}

}  // namespace

double cost_of(const WgmmaConfig& config, const Problem& given, const DeviceFacts& device) {
  constexpr double sums_per_cycle = 28.4;  // Each takes a whole step.
  constexpr double step_latency = 235, load_latency = 1620, start_tile = 460,
                   write_tensor_maps = 1300;
  // What another team's main loop does not hide of writing a tile.
  constexpr double not_hidden_by_team = 0.72;

  const Problem problem = config.seen(given);
  const Repacking copies = config.repacking(problem);
  Problem rest = after(copies, problem);
  // All A's lines then start on 32 bytes. Half the tiles take B's lines from the middle of theirs.
  if (config.skew == 2) {
    rest.a.line_alignment = std::max(rest.a.line_alignment, 32);
    if (rest.b.form.along_k) rest.b.line_alignment = 16;
  }
  const FactorType factor = factor_type(problem);
  const Extents tile = config.extents(problem);
  const double rows = mean_tile(problem.m, tile.m), cols = mean_tile(problem.n, tile.n);
  const bool is_shallow = problem.k < tile.k;
  const double drawing =
      factor.terms * (drawing_cycles(rest.a, rows, is_shallow) +
                      drawing_cycles(rest.b, cols * problem.parts(), is_shallow));
  const double crowding = crowding_cycles(rest) * static_cast<double>(device.compute_units) /
                          static_cast<double>(ceil_div(problem.k, tile.k));
  const auto step_bytes =
      static_cast<double>(problem.a.format().bytes(std::min(problem.k, tile.k)) *
                          (std::min(problem.m, tile.m) + std::min(problem.n, tile.n)));
  // A warp group whose rows lie outside C takes no part.
  const auto rows_at_work =
      static_cast<double>(round_up(std::min(problem.m, tile.m), Index{64} * config.strips()));
  const double multiplying = rows_at_work * config.tile_n * factor.products() / sums_per_cycle;
  const double writing =
      rows * cols * size_of(problem.c.type) / writing_rate(config, problem) + start_tile;
  // However little of a tile is inside C, a warp goes through all its columns.
  const double by_one_warp = config.strips() * config.tile_n * (config.boxes > 0 ? 3.3 : 7.1);
  const double hidden = config.teams > 1 ? (1 - not_hidden_by_team) * writing : 0;
  return cycles_of({.tile = tile,
                    .split_k = config.split_k,
                    .stream_k = config.stream_k,
                    .fix_up = config.fixes_up(),
                    .spans_at_once = spans_at_once(config.strips() * config.tile_n,
                                                   config.spare_registers(), problem),
                    .resident = 1,
                    .step_busy = multiplying * slowness(config, problem),
                    .step_alone = std::max({load_latency / (config.stages - 1), step_latency,
                                            promoting_cycles(config, problem)}),
                    .tile_busy = writing - hidden + rows * cols * fusing_cycles(config, problem),
                    .tile_alone = by_one_warp / config.teams,
                    .cache_rate = step_bytes / std::max(drawing, crowding),
                    .set_up = write_tensor_maps + hidden,
                    .repacking = copies},
                   problem, device);
}

}  // namespace clgemm::engine
