#include "gemm/feedback/size_class.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/rewrites/decode.hpp"

#include <algorithm>
#include <bit>

namespace clgemm::engine {
namespace {

/// About that of a cube of 384, which takes a phone a millisecond.
constexpr double least_effort_to_race = 0x1p26;
constexpr double least_effort_to_time = 0x1p20;
/// No extent is halved from here, so what is aligned stays so.
constexpr Index shortest_extent = 64;

Index power_of_two_from(Index extent) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(extent)));
}

/// 1, 2, 4, ..., 32, 48, 64, 96, 128, 192, ... The steps are finer than for k, since the best tile
/// follows the number of tiles.
Index side_from(Index extent) {
  const Index power = power_of_two_from(extent), between = power / 4 * 3;
  return extent > 32 && extent <= between ? between : power;
}

/// Of A, B or C.
double elements_of(const Side& side, Index rows, Index cols, Index batch) {
  return static_cast<double>(rows) * static_cast<double>(cols) *
         static_cast<double>(side.form.shared ? 1 : batch);
}

double bytes_of(const Side& side, Index rows, Index cols, Index batch) {
  return elements_of(side, rows, cols, batch) * size_of(side.type) / side.format().block_length;
}

double bytes_of_operands(const Problem& problem) {
  const auto [m, n, k, batch] = std::tie(problem.m, problem.n, problem.k, problem.batch);
  const Epilogue& epilogue = problem.epilogue;
  const int like_c = 1 + epilogue.gate + epilogue.residual + epilogue.pre_activation;
  return bytes_of(problem.a, m, k, batch) + bytes_of(problem.b, k, n, problem.entries()) +
         bytes_of(problem.c, m, n, batch) * like_c;
}

/// Plans that decode first must have room for their copies.
bool fits(const Problem& problem, Index memory) {
  return bytes_of_operands(problem.is_coded() ? decoded(problem) : problem) <=
         static_cast<double>(memory);
}

/// Halves the extent that says least about the best plan: a long batch, or else k before the sides
/// of C, whose tiles must fill the device. Groups take their rows with them. False if none is long
/// enough.
bool halve(Problem& problem) {
  if (problem.groups > 1) {
    problem.groups /= 2;
    problem.m =
        std::min(problem.m, round_up(ceil_div(problem.m, 2), problem.a.form.along_k ? 1 : 4));
    return true;
  }
  const auto length = [](Index extent, double weight, Index block = 1) {
    return extent > std::max(shortest_extent, block) ? static_cast<double>(extent) * weight : 0;
  };
  const int block = std::max(problem.a.format().block_length, problem.b.format().block_length);
  const std::array<std::pair<double, Index*>, 4> extents{
      {{problem.batch > 1 ? static_cast<double>(problem.batch) * 256 : 0, &problem.batch},
       {length(problem.k, 4, block), &problem.k},
       {length(problem.m, 1), &problem.m},
       {length(problem.n, 1), &problem.n}}};
  const auto [longest, extent] =
      *std::ranges::max_element(extents, {}, &std::pair<double, Index*>::first);
  if (longest > 0) *extent /= 2;
  return longest > 0;
}

}  // namespace

Index race_memory(const DeviceFacts& device) {
  return std::min({Index{128} << 20, device.global_memory / 32, device.max_allocation / 2});
}

std::optional<Problem> size_class_of(const Problem& problem, const DeviceFacts& device) {
  if (problem.k == 0 || problem.a.form.in_panels || problem.b.form.in_panels) return std::nullopt;
  Problem rounded = problem;
  rounded.m = side_from(problem.m);
  rounded.n = side_from(problem.n);
  rounded.k = power_of_two_from(problem.k);
  rounded.batch = power_of_two_from(problem.batch);
  if (problem.groups > 0) {
    rounded.groups = power_of_two_from(problem.busy_groups());
  }
  rounded.c_readable = true;
  rounded.listed = false, rounded.taper = 0;
  rounded.a.form.strided = rounded.b.form.strided = rounded.c.form.strided = false;
  rounded.a.line_alignment = rounded.b.line_alignment = rounded.c.line_alignment = 128;
  if (effort_of(rounded) < least_effort_to_race) return std::nullopt;
  while (!fits(rounded, race_memory(device)))
    if (!halve(rounded)) return std::nullopt;
  return rounded;
}

std::vector<Problem> stand_ins_for(const Problem& size_class) {
  std::vector<Problem> stand_ins{size_class};
  for (Problem smaller = size_class; effort_of(smaller) > least_effort_to_time && halve(smaller);)
    stand_ins.push_back(smaller);
  std::ranges::reverse(stand_ins);
  return stand_ins;
}

double effort_of(const Problem& problem) {
  constexpr double multiply_adds_per_byte = 8;
  return elements_of({}, problem.m, problem.n, problem.batch) * static_cast<double>(problem.k) +
         multiply_adds_per_byte * bytes_of_operands(problem);
}

std::string in_words(const Problem& problem) {
  std::string words(name_of(problem.a.type));
  if (problem.b.type != problem.a.type) words.append(" by ").append(name_of(problem.b.type));
  words += formatted(" {} x {} x {}", problem.m, problem.n, problem.k);
  if (problem.batch > 1) words += formatted(" in a batch of {}", problem.batch);
  if (problem.groups > 0) words += formatted(" in {} groups", problem.groups);
  return words;
}

}  // namespace clgemm::engine
