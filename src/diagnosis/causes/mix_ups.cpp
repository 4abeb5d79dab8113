// The right product of the wrong matrices: exchanged, transposed, or taken in the other order.
#include "diagnosis/addressing.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

#include <bit>

namespace clgemm::diagnosis::causes {
namespace {

/// Sets of A, B and C as bits, the small sets first.
constexpr std::array subsets{1U, 2U, 4U, 3U, 5U, 6U, 7U};

constexpr bool has(unsigned subset, int matrix) { return (subset >> matrix & 1) != 0; }

std::string names_in(unsigned subset, std::string_view name_of_c) {
  const std::array<std::string_view, 3> all{"A", "B", name_of_c};
  std::vector<std::string> names;
  for (int matrix = 0; matrix < 3; ++matrix)
    if (has(subset, matrix)) names.emplace_back(all[matrix]);
  return enumerated(names);
}

/// Transposes each whole tile of this size where it lies.
Source within_tiles(Index tile, Index m, Index n) {
  return [=](const Position& at) -> std::optional<Position> {
    const Index down = at.row % tile, across = at.col % tile;
    const Position from{at.entry, at.row - down + across, at.col - across + down};
    return from.row < m && from.col < n ? std::optional(from) : std::nullopt;
  };
}

void suspect_plain_transposition(Inquiry& inquiry, unsigned subset, unsigned conjugated) {
  const reference::Problem& problem = inquiry.scene.problem;
  if ((has(subset, 0) && problem.m != problem.k) || (has(subset, 1) && problem.k != problem.n) ||
      (has(subset, 2) && problem.m != problem.n))
    return;
  std::array views{problem.a, problem.b};
  for (int matrix = 0; matrix < 2; ++matrix) {
    if (has(subset, matrix)) views[matrix] = views[matrix].transposed();
    if (has(conjugated, matrix)) views[matrix] = views[matrix].conjugated();
  }
  std::vector<std::string> changes;
  if (subset != 0) changes.push_back(names_in(subset, "the result") + " transposed");
  if (conjugated != 0) changes.push_back(names_in(conjugated, "") + " conjugated");
  inquiry.consider(
      {CauseId::transposed, formatted("C equals the product with {}.", joined(changes, ", and ")),
       conjugated != 0 ? "Check where the kernel conjugates, and the signs in its complex product."
                       : "Check the transpose flags, and which of the two indices is multiplied by "
                         "the leading dimension.",
       test_of(inquiry.scene, {views[0]}, {views[1]},
               has(subset, 2) ? within_tiles(problem.m, problem.m, problem.n) : Source()),
       static_cast<double>(std::popcount(subset) + std::popcount(conjugated) - 1)});
}

/// The ways to take a matrix in the wrong order.
std::vector<Mismatch> order_mismatches(const HostView& view) {
  const Storage own = Storage::of(view), other = own.in_other_order();
  // The file or the view need not have the order that the kernel met.
  std::vector<Mismatch> ways{{own, other}};
  if (own.rows != own.cols) ways.push_back({other, other.in_other_order()});
  if (own.ld != other.ld) {
    ways.push_back({own, other});
    ways.back().assumed.ld = own.ld;
  }
  return ways;
}

void suspect_orders(Inquiry& inquiry, const std::array<std::optional<Mismatch>, 3>& ways) {
  std::vector<std::string> clauses;
  for (int matrix = 0; matrix < 3; ++matrix) {
    const std::optional<Mismatch>& way = ways[matrix];
    if (!way) continue;
    const auto& [stored, assumed] = *way;
    clauses.push_back(formatted("the {} {} was {} as {}{}", name_of(stored.order), "ABC"[matrix],
                                matrix == 2 ? "written" : "read", name_of(assumed.order),
                                assumed.ld == assumed.length()
                                    ? ""
                                    : formatted(" with a leading dimension of {}", assumed.ld)));
  }
  const Scene& scene = inquiry.scene;
  const auto [a, b, c] = std::tie(ways[0], ways[1], ways[2]);
  inquiry.consider(
      {CauseId::layout, formatted("C is what results if {}.", enumerated(clauses)),
       "Make the kernel, its caller and the reference agree on each matrix's order: "
       "row * ld + col is row-major, and col * ld + row is column-major.",
       test_of(scene, {scene.problem.a, a}, {scene.problem.b, b}, c ? source_of(*c) : Source()),
       1 + static_cast<double>(clauses.size())});
}

}  // namespace

void suspect_swapped_operands(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  if (problem.m != problem.n) return;
  const char* advice =
      "Check the order of the kernel's arguments, and that the kernel and its caller agree on "
      "row-major or column-major.";
  if (problem.m == problem.k) {
    return inquiry.consider(
        {CauseId::swapped_operands,
         "C equals B * A, which is also what a mix-up of row-major and column-major gives.", advice,
         test_of(inquiry.scene, {problem.b}, {problem.a})});
  }
  // The two buffers have one size, so either can stand in for the other.
  const auto in_place_of = [](const Input& input, const Input& other) {
    Mismatch mismatch{Storage::of(input.stored), Storage::of(other.stored)};
    mismatch.assumed.batch_stride = mismatch.stored.batch_stride;
    return Reading{input, mismatch};
  };
  inquiry.consider({CauseId::swapped_operands,
                    "C equals B * A, with the memory of each read in the shape of the other.",
                    advice,
                    test_of(inquiry.scene, in_place_of(problem.b, problem.a),
                            in_place_of(problem.a, problem.b))});
}

void suspect_transposition(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  for (const unsigned subset : subsets) suspect_plain_transposition(inquiry, subset, 0);
  for (unsigned conjugated = 1; is_complex(problem.type) && conjugated < 4; ++conjugated)
    for (unsigned subset = 0; subset < 8; ++subset)
      suspect_plain_transposition(inquiry, subset, conjugated);

  for (Index tile = 2; tile <= std::min({problem.m, problem.n, Index{256}}); tile *= 2) {
    inquiry.consider(
        {CauseId::transposed, formatted("Each {0} x {0} tile of the result is transposed.", tile),
         "Check which local index is the row, and which the column, where a tile is stored.",
         test_of(inquiry.scene, {problem.a}, {problem.b}, within_tiles(tile, problem.m, problem.n)),
         4, long_patience});
  }
}

void suspect_layout(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  const std::array views{scene.problem.a.stored, scene.problem.b.stored, scene.result};
  for (const unsigned subset : subsets) {
    std::array<std::vector<std::optional<Mismatch>>, 3> ways;
    for (int matrix = 0; matrix < 3; ++matrix) {
      const std::vector<Mismatch> all = order_mismatches(views[matrix]);
      ways[matrix].assign(all.begin(), all.end());
      if (!has(subset, matrix)) ways[matrix] = {std::nullopt};
    }
    for (const auto& a : ways[0])
      for (const auto& b : ways[1])
        for (const auto& c : ways[2]) suspect_orders(inquiry, {a, b, c});
  }
}

}  // namespace clgemm::diagnosis::causes
