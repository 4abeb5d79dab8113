// Kernels that multiply 8-bit integers: what they lose by quantising an operand to get them, and by
// summing them in 16 bits.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/side.hpp"

namespace clgemm::diagnosis::causes {
namespace {

constexpr double quantiser_cost = 6;

bool has_integer_codes(Type type) { return type == Type::i8 || has_blocks(type); }

/// How floating-point numbers become codes: the largest of each block becomes 127.
struct Quantiser {
  Index block = 32;
  /// The other operand's zero points and minima meet the numbers as they were.
  bool offsets_are_exact = false;
};

/// A factor as an integer kernel has it: scale * (code - zero) - least, in place of `exact`.
struct Digit {
  int code, zero;
  double scale, least, exact;

  double offset() const { return scale * zero + least; }
  double value() const { return scale * code - offset(); }
};

std::vector<Digit> digits_of(const Side& side, Index entry, Index line,
                             const Quantiser& quantiser) {
  const Input& lines = side.lines;
  std::vector<Digit> digits(lines.layout().cols);
  for (Index p = 0; Digit & digit : digits) {
    if (has_blocks(lines.type())) {
      const BlockElement parts = lines.parts_at(entry, line, p);
      digit = {parts.code, parts.zero, parts.scale, parts.least, parts.value()};
    } else {
      digit = {0, 0, lines.scale_at(entry, line, p), 0, lines.at(entry, line, p).real()};
      if (lines.type() == Type::i8)
        digit.code = static_cast<int>(lines.stored.at(entry, line, p).real());
    }
    ++p;
  }
  if (has_integer_codes(lines.type())) return digits;
  for (Index first = 0; first < std::ssize(digits); first += quantiser.block) {
    const auto block =
        std::span(digits).subspan(first, std::min(quantiser.block, std::ssize(digits) - first));
    double scale = 0;
    for (const Digit& digit : block) scale = std::max(scale, std::abs(digit.exact) / 127);
    for (Digit& digit : block) {
      const double steps = digit.exact / scale;
      digit.scale = scale;
      digit.code = std::isfinite(steps) ? static_cast<int>(std::lround(steps)) : 0;
    }
  }
  return digits;
}

/// Sums of 16 bits. Each lane takes `unit` neighbours in turn, and is widened after `run` terms of
/// all the lanes, or where a scale changes.
struct Narrow {
  Index run;
  bool wraps = false;
  Index unit = 1, lanes = 1;
  /// The side whose codes are made unsigned, by 128 or by their zero point, as x86 needs them.
  std::optional<bool> raises_b = {};

  Index fit(Index sum) const {
    return wraps ? static_cast<std::int16_t>(sum) : std::clamp<Index>(sum, INT16_MIN, INT16_MAX);
  }

  /// What they add to the product.
  double error(const std::vector<Digit>& a, const std::vector<Digit>& b, int raise) const {
    const auto code = [&](const Digit& digit, bool is_b) {
      return raises_b == is_b ? digit.code + raise : digit.code - digit.zero;
    };
    const Index k = std::ssize(a);
    double total = 0;
    std::vector<Index> sums;
    for (Index first = 0, p = 0; first < k; first = p) {
      const auto goes_on = [&] {
        return p < k && (p == first || (p % run != 0 && a[p].scale == a[first].scale &&
                                        b[p].scale == b[first].scale));
      };
      Index error = 0;
      sums.assign(lanes, 0);
      for (Index turn = 0; goes_on(); ++turn) {
        Index part = 0;
        for (Index i = 0; i < unit && goes_on(); ++i, ++p)
          part += Index{code(a[p], false)} * code(b[p], true);
        Index& sum = sums[turn % lanes];
        const Index next = fit(sum + (unit == 2 ? fit(part) : part));
        error += next - (sum + part);
        sum = next;
      }
      total += a[first].scale * b[first].scale * static_cast<double>(error);
    }
    return total;
  }
};

Test test_of(const Scene& scene, const Quantiser& quantiser, const std::optional<Narrow>& narrow) {
  return [=, &scene, sides = sides_of(scene)](const Probe& probe) {
    const Index entry = scene.entry_of_inputs(probe.at);
    const std::vector<Digit> a = digits_of(sides[0], entry, probe.at.row, quantiser),
                             b = digits_of(sides[1], entry, probe.at.col, quantiser);
    double change = 0, squares = 0;
    for (std::size_t p = 0; p < a.size(); ++p) {
      const auto lost = [&](const Digit& x, const Digit& other) {
        return (x.value() - x.exact) *
               (other.value() + (quantiser.offsets_are_exact ? other.offset() : 0));
      };
      const double term = lost(a[p], b[p]) + lost(b[p], a[p]);
      change += term, squares += term * term;
    }
    if (narrow) {
      const Type raised = sides[narrow->raises_b.value_or(false)].lines.type();
      change += narrow->error(a, b, has_blocks(raised) && raised != Type::q8_0 ? 0 : 128);
    }
    Exact exact = scene.finish(
        as_sum(probe.product.value() + change, probe.product.size + std::abs(change)), probe.at);
    // Quantisers differ in their ties, and in the type of their scales.
    exact.piled = std::abs(scene.factors.alpha) * std::sqrt(squares) / 4;
    return scene.compare(probe.truth.got, exact);
  };
}

std::string describe(const Narrow& narrow, Index k) {
  const char* verb = narrow.wraps ? "wrap around" : "saturate";
  const std::string unsigned_side =
      narrow.raises_b ? formatted(", with {}'s codes made unsigned,", *narrow.raises_b ? "B" : "A")
                      : "";
  const std::string what =
      narrow.run == 2    ? "the sums of neighbouring pairs of products"
      : narrow.unit >= k ? "the finished sums"
      : narrow.lanes > 1 ? formatted("{} interleaved sums of pairs of products", narrow.lanes)
      : narrow.run >= k  ? "the running sums of the products"
                         : formatted("the sums of each {} products", narrow.run);
  return formatted("C is what results if {}{} {} in 16 bits", what, unsigned_side, verb);
}

void suspect_saturation(Inquiry& inquiry, const Quantiser& quantiser, const std::string& after) {
  const Index k = inquiry.scene.problem.k;
  std::vector<Narrow> ways{{2, false, 2, 1, false}, {2, false, 2, 1, true}};
  for (const bool wraps : {false, true}) {
    ways.push_back({k, wraps});
    for (Index run = 2; run < std::min<Index>(k, 512); run *= 2) ways.push_back({run, wraps});
    for (const Index lanes : {8, 16, 32})
      for (const std::optional<bool> raises_b : {std::optional<bool>(), {false}, {true}})
        ways.push_back({k, wraps, 2, lanes, raises_b});
  }
  ways.push_back({k, false, k});
  for (Index rank = 0; const Narrow& narrow : ways) {
    const Test test = test_of(inquiry.scene, quantiser, narrow);
    // What the quantiser explains by itself is no sign of saturation.
    const Test without = test_of(inquiry.scene, quantiser, std::nullopt);
    const auto needs_it = [&](const Probe& probe) {
      return !without(probe)->right() && test(probe)->right();
    };
    const double cost = (after.empty() ? 2 : 2 + quantiser_cost) + cost_of_rank(rank++);
    if (!inquiry.is_promising(test) || std::ranges::none_of(inquiry.wrong, needs_it)) continue;
    inquiry.consider(
        {CauseId::saturation, describe(narrow, k) + after + ".",
         narrow.run == 2 && narrow.raises_b
             ? "That is what pmaddubsw does with codes of 8 bits. Multiply |a| by b with a's sign, "
               "keep one operand to 7 bits, or use vpdpbusd."
             : "Widen the sums to 32 bits sooner: two products of 8-bit codes fill 16 bits.",
         test, cost});
  }
}

}  // namespace

void suspect_integer_sums(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  const bool a_is_whole = has_integer_codes(problem.a.type()),
             b_is_whole = has_integer_codes(problem.b.type());
  if (problem.k == 0 || (!a_is_whole && !b_is_whole)) return;
  if (a_is_whole && b_is_whole) return suspect_saturation(inquiry, {}, "");

  for (const Index block : {Index{32}, Index{256}, problem.k, Index{128}, Index{64}, Index{16}}) {
    const std::string what =
        formatted("{} is quantised to 8 bits, with a scale for each {}", a_is_whole ? "B" : "A",
                  block < problem.k ? formatted("{} elements", block)
                  : a_is_whole      ? "column"
                                    : "row");
    for (const bool offsets_are_exact : {false, true}) {
      Hypothesis hypothesis{CauseId::low_precision, formatted("C is what results if {}.", what),
                            "If that is meant, as it is in ggml, give the check the quantised "
                            "operand: as q8_0, or as i8 with its scales.",
                            test_of(inquiry.scene, {block, offsets_are_exact}, std::nullopt),
                            quantiser_cost};
      hypothesis.may_be_partial = false;
      inquiry.consider(hypothesis);
    }
    if (inquiry.solved()) return;
    if (block == 32 || !inquiry.thrifty()) suspect_saturation(inquiry, {block}, ", after " + what);
  }
}

}  // namespace clgemm::diagnosis::causes
