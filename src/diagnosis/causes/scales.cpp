// Scales that were left out, or looked up by the wrong index.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/side.hpp"

namespace clgemm::diagnosis::causes {
namespace {

using reference::Scales;

/// The scale that a kernel gives to term `p` of the element `at`, whose entry is the inputs'.
/// Nothing, if it would lie outside the scales.
using Lookup = std::function<std::optional<double>(const Position& at, Index p)>;

/// `scales` have a row for each block of lines.
std::optional<double> scale_in(const Scales& scales, Index entry, Index row, Index col) {
  const Layout& at = scales.values.layout;
  if (row >= at.rows || col >= at.cols) return std::nullopt;
  return scales.values.at(entry, row, col).real();
}

/// Takes the line from this coordinate of the element.
Lookup by_line(const Scales& scales, Index Position::*line) {
  return [=](const Position& at, Index p) {
    return scale_in(scales, at.entry, Scales::block_of(at.*line, scales.block_rows),
                    Scales::block_of(p, scales.block_cols));
  };
}

/// Either lookup may be empty, for a side whose scales are right.
void suspect_lookups(Inquiry& inquiry, const std::array<Lookup, 2>& lookups, std::string evidence,
                     std::string advice) {
  const Scene& scene = inquiry.scene;
  const Test test = [=, &scene,
                     sides = sides_of(scene)](const Probe& probe) -> std::optional<Comparison> {
    const Position at{scene.entry_of_inputs(probe.at), probe.at.row, probe.at.col};
    bool known = true;
    const auto feed = [&](const Side& side) -> Feed {
      const Lookup& lookup = lookups[side.is_b];
      if (!lookup) return feed_of_row(side.lines, at.entry, side.line_of(at));
      return [&, codes = feed_of_row({side.lines.stored}, at.entry, side.line_of(at))](
                 Piece piece, Index first) {
        codes(piece, first);
        for (Scalar& value : piece) {
          const std::optional<double> scale = lookup(at, first++);
          known = known && scale;
          value *= scale.value_or(0);
        }
      };
    };
    const Sum sum = scene.dot(feed(sides[0]), feed(sides[1]), scene.all_terms());
    return known ? std::optional(scene.compare(probe, sum)) : std::nullopt;
  };
  inquiry.consider(
      {CauseId::scales, std::move(evidence), std::move(advice), test, 2, long_patience});
}

constexpr const char* applying_advice =
    "Check that the kernel gets the scales, and multiplies each term by those of both A and B, "
    "once.";
constexpr const char* axis_advice =
    "A's scales go by the row of C, and B's by the column; both change places if the kernel works "
    "on the transposed product.";

std::optional<double> no_scale(const Position&, Index) { return 1; }

void suspect_scales_of(Inquiry& inquiry, const Side& side, const Scales& scales) {
  const auto suspect = [&](const Lookup& lookup, const std::string& what,
                           const std::string& advice) {
    std::array<Lookup, 2> lookups;
    lookups[side.is_b] = lookup;
    suspect_lookups(inquiry, lookups,
                    formatted("C is what results if {}'s scales are {}.", side.name(), what),
                    advice);
  };
  const auto line = side.is_b ? &Position::col : &Position::row;
  const auto other_line = side.is_b ? &Position::row : &Position::col;
  const char *own_name = side.is_b ? "column" : "row", *other_name = side.is_b ? "row" : "column";
  const Lookup right = by_line(scales, line);
  const Index rows = scales.values.layout.rows, cols = scales.values.layout.cols;

  suspect(no_scale, "left out", applying_advice);
  suspect([=](const Position& at, Index p) { return 1 / right(at, p).value(); },
          "divided by, in place of multiplied", applying_advice);
  suspect([=](const Position& at, Index p) { return std::pow(right(at, p).value(), 2); },
          "applied twice", applying_advice);
  if (rows > 1) {
    suspect(by_line(scales, other_line),
            formatted("indexed by C's {}, in place of its {}", other_name, own_name), axis_advice);
    suspect(by_line({scales.values, 0, scales.block_cols}, line),
            formatted("all those of the first {}", own_name), axis_advice);
  }
  if (rows > 1 && cols == 1) {
    suspect(by_line({scales.values.transposed(), 0, scales.block_rows}, line),
            formatted("indexed along k, in place of by the {}", own_name), axis_advice);
  }
  if (cols == 1) return;

  const std::string grid_advice = formatted(
      "They are a grid of {} along C's {}s by {} along k. Check the stride of each of the two "
      "indices.",
      rows, own_name, cols);
  for (const bool by_rows : {true, false}) {
    const Lookup misread = [=](const Position& at, Index p) {
      const Index i = Scales::block_of(at.*line, scales.block_rows), j = p / scales.block_cols;
      // The place in memory that the other order gives, and the scale that lies there.
      const Index place = by_rows ? j * rows + i : i * cols + j;
      return by_rows ? scale_in(scales, at.entry, place / cols, place % cols)
                     : scale_in(scales, at.entry, place % rows, place / rows);
    };
    if (rows > 1) suspect(misread, "read as the transposed grid", grid_advice);
  }
  for (const Index place : {Index{0}, cols - 1}) {
    suspect(
        [=](const Position& at, Index) { return right(at, place * scales.block_cols); },
        formatted("those of the {} block of k throughout", place == 0 ? "first" : "last"),
        "Scales that change along k must multiply each block's sum, before the sums are added.");
  }
}

void suspect_scales_of_blocks(Inquiry& inquiry, const Side& side) {
  const Index length = format_of(side.lines.type()).block_length;
  const auto suspect = [&](const char* what, auto scale_of) {
    const Decoder decode = [=](Index entry, Index line, Index p) {
      BlockElement element = side.lines.parts_at(entry, line, p);
      element.scale = scale_of(entry, line, p);
      return element.value();
    };
    inquiry.consider({CauseId::scales,
                      formatted("C is what results if the scales of {}'s {} blocks are {}.",
                                side.name(), name_of(side.lines.type()), what),
                      "Each block has a scale of its own, which must multiply its sum before the "
                      "sums are added.",
                      test_of(inquiry, side, decode), 2, long_patience});
  };
  const auto taken_from = [&](auto place) {
    return [=](Index entry, Index line, Index p) {
      return side.lines.parts_at(entry, line, place(p)).scale;
    };
  };
  // MXFP4's codes are twice its values.
  const float one = side.lines.type() == Type::mxfp4 ? 0.5F : 1;
  suspect("left out", [=](Index, Index, Index) { return one; });
  suspect("those of each line's first block", taken_from([=](Index p) { return p % length; }));
  if (length > 32)
    suspect("those of each block's first part",
            taken_from([=](Index p) { return p - p % length; }));
}

}  // namespace

void suspect_scales(Inquiry& inquiry) {
  const std::array<Side, 2> sides = sides_of(inquiry.scene);
  const std::optional<Scales>&of_a = sides[0].lines.scales, &of_b = sides[1].lines.scales;
  if (inquiry.scene.problem.k == 0) return;
  for (const Side& side : sides) {
    if (side.lines.scales) suspect_scales_of(inquiry, side, *side.lines.scales);
    if (has_blocks(side.lines.type())) suspect_scales_of_blocks(inquiry, side);
  }
  if (!of_a || !of_b) return;
  suspect_lookups(inquiry, {no_scale, no_scale}, "C is what results if all scales are left out.",
                  applying_advice);
  const Lookup a_by_col = by_line(*of_a, &Position::col), b_by_row = by_line(*of_b, &Position::row);
  suspect_lookups(inquiry, {b_by_row, a_by_col},
                  "C is what results if A gets B's scales, and B gets A's.", axis_advice);
  suspect_lookups(inquiry, {b_by_row, {}}, "C is what results if A gets B's scales.", axis_advice);
  suspect_lookups(inquiry, {{{}, a_by_col}}, "C is what results if B gets A's scales.",
                  axis_advice);
}

}  // namespace clgemm::diagnosis::causes
