// Beta, the bias or the activation at the wrong step: above all, on each part of a split k.
#include "core/arithmetic.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"
#include "diagnosis/recipe.hpp"

#include <utility>

namespace clgemm::diagnosis::causes {
namespace {

constexpr Index anchor_count = 48;
/// The parts that the search for uneven ones may evaluate.
constexpr Index search_work = Index{1} << 23;
constexpr Index most_even_parts = 1024, most_uneven_parts = 16;

void suspect(Inquiry& inquiry, const Recipe& recipe, const Split& split, double cost) {
  const Scene& scene = inquiry.scene;
  const Test test = test_of(scene, recipe, split);
  if (!inquiry.is_promising(test)) return;
  // Wherever the parts agree in sign, many a recipe gives the same.
  inquiry.consider({CauseId::epilogue, describe(scene, recipe, split),
                    split.parts > 1
                        ? "Add the parts up first. Then apply alpha, beta * C, the bias and the "
                          "activation, each once."
                        : "Check that the kernel and the check are given the same activation, and "
                          "that it comes last, after beta * C and the bias.",
                    test, cost, 2, false});
}

/// Another activation than the one asked for, or that one too early.
void suspect_activation(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  const Split whole({0, scene.problem.k});
  for (const Activation other : activations_for(scene.problem.type))
    if (other != scene.activation()) suspect(inquiry, {.at_end = other}, whole, 3);
  if (scene.activation() == Activation::none) return;
  for (const Recipe& recipe : recipes_of(scene)) {
    const auto is_plain = [](When when) { return when == When::first || when == When::after; };
    if (recipe.carry == Carry::none && is_plain(recipe.bias) && is_plain(recipe.initial) &&
        !scene.problem.addends.empty())
      suspect(inquiry, recipe, whole, 5);
  }
}

void suspect_axis_of_bias(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  if (!scene.bias) return;
  const bool by_column = scene.bias->layout.row_stride == 0;
  const Test test = [&scene, by_column](const Probe& probe) -> std::optional<Comparison> {
    const Index entry = scene.entry_of_inputs(probe.at), row = probe.at.row, col = probe.at.col;
    if (scene.is_kept(probe.at)) return probe.truth;
    if (by_column ? row >= scene.problem.n : col >= scene.problem.m) return std::nullopt;
    const Scalar other =
        value_at(*scene.bias, by_column ? Position{entry, 0, row} : Position{entry, col, 0});
    Exact exact = scene.finish(probe.product, probe.at);
    exact.value += other - scene.bias_at(probe.at);
    exact.size += scene.problem.tolerance.size(other);
    return scene.compare(probe.truth.got, exact);
  };
  inquiry.consider({CauseId::epilogue,
                    by_column ? "The bias was indexed by the row, in place of the column."
                              : "The bias was indexed by the column, in place of the row.",
                    "Check the axis of the bias, which changes if the kernel works on the "
                    "transposed product.",
                    test, 3});
}

/// The gate or the residual left out, or at another step.
void suspect_gate_and_residual(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  const bool gated = scene.problem.gate.has_value(), added = scene.problem.residual.has_value();
  const bool activated = scene.activation() != Activation::none;
  const auto suspect = [&](bool is_possible, const char* evidence, auto change) {
    if (!is_possible) return;
    const Test test = [&scene, change](const Probe& probe) {
      Exact exact = scene.finish(probe.product, probe.at);
      if (!exact.is_kept) change(exact);
      return scene.compare(probe.truth.got, exact);
    };
    inquiry.consider(
        {CauseId::epilogue, evidence,
         "Check the order of the last steps: the activation, then times the gate, then "
         "plus the residual.",
         test, 3, long_patience});
  };
  suspect(gated, "C is the result without the gate.", [](Exact& x) { x.gate = 1; });
  suspect(added, "C is the result without the residual.", [](Exact& x) { x.residual = 0; });
  suspect(gated && added, "C is the result without the gate and the residual.",
          [](Exact& x) { x.gate = 1, x.residual = 0; });
  suspect(added, "The residual was added twice.", [](Exact& x) { x.residual *= 2; });
  suspect(gated && added, "The residual was added before the gate was applied.",
          [](Exact& x) { x.residual *= x.gate; });
  suspect(gated && added, "The gate and the residual were exchanged.",
          [](Exact& x) { std::swap(x.gate, x.residual); });
  suspect(added && activated, "The residual was added before the activation.", [](Exact& x) {
    x.size += std::abs(x.residual);
    x.value += std::exchange(x.residual, 0);
  });
  suspect(gated && activated, "The gate was applied before the activation.", [](Exact& x) {
    x.size *= std::abs(x.gate), x.product_size *= std::abs(x.gate);
    x.value *= std::exchange(x.gate, 1);
  });
  suspect(gated && activated, "The activation was applied to the gate, in place of the product.",
          [](Exact& x) {
            // The error of the sum comes back multiplied by the new gate.
            const double share = std::abs(x.gate / x.value);
            if (std::isfinite(share)) x.size *= share, x.product_size *= share;
            x.value = std::exchange(x.gate, x.value.real());
          });
}

/// An addend that comes with each part is there as often as there are parts, wherever they end.
void suspect_repeated_addends(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  for (const auto& [initial, bias] :
       {std::pair(When::after, When::each), {When::each, When::after}, {When::each, When::each}}) {
    std::vector<double> counts;
    for (const Probe& probe : inquiry.wrong) {
      const std::optional<Scalar> got = scene.before_activation(probe);
      const Scalar addend = (initial == When::each ? scene.scaled_initial(probe.at) : 0) +
                            (bias == When::each ? scene.bias_at(probe.at) : 0);
      if (!got || addend == 0.0) continue;
      const Scalar excess = *got - scene.finish(probe.product, probe.at).value;
      if (is_finite(excess / addend)) counts.push_back(1 + (excess / addend).real());
    }
    if (counts.empty()) continue;
    std::ranges::sort(counts);
    const double count = std::rint(counts[counts.size() / 2]);
    if (count < 2 || count > static_cast<double>(std::min(scene.problem.k, most_even_parts)))
      continue;
    const auto parts = static_cast<Index>(count);
    Cuts cuts = cuts_every(1, parts);
    cuts.back() = scene.problem.k;
    suspect(inquiry, {.at_end = scene.activation(), .initial = initial, .bias = bias}, Split(cuts),
            3 + cost_of_rank(parts));
  }
}

/// Finds the recipe and the split that come nearest to some wrong elements.
class SplitSearch {
 public:
  explicit SplitSearch(Inquiry& inquiry)
      : inquiry_(inquiry), scene_(inquiry.scene), recipes_(recipes_of(scene_)) {
    if (!recipes_.empty() && scene_.problem.k > 1) anchors_ = inquiry.anchors.first(anchor_count);
    for (const Anchor& anchor : anchors_) {
      const Position& at = anchor.probe->at;
      addends_.push_back({scene_.scaled_initial(at), scene_.bias_at(at)});
    }
  }

  void try_even_splits() {
    const std::vector<Guess> guesses = best_of_each_recipe(usual_splits());
    for (std::size_t i = 0; i < std::min<std::size_t>(guesses.size(), 2); ++i)
      suspect(inquiry_, guesses[i].recipe, guesses[i].split, cost_of_recipe() + 6);
  }

  /// A cut that is nearly right gives nearly the right values, so the cuts can be found one by one.
  void try_uneven_splits() {
    if (anchors_.empty()) return;
    const Index k = scene_.problem.k;
    // From the best guess first, and then from each number of parts.
    std::vector<Guess> starts;
    for (Index parts = 1; parts <= std::min<Index>(k, 8); ++parts) {
      const std::vector<Guess> best =
          best_of_each_recipe({Split(cuts_every(ceil_div(k, parts), k))});
      std::copy_n(best.begin(), std::min<std::size_t>(best.size(), 2), std::back_inserter(starts));
    }
    for (std::size_t i = 0; i < std::min<std::size_t>(recipes_.size(), 8); ++i)
      starts.push_back(with_cut(recipes_[i], {0, k}));
    const auto nearest = std::ranges::min_element(starts, {}, &Guess::misfit);
    std::rotate(starts.begin(), nearest, nearest + 1);
    if (starts[0].misfit > 0.9 * misfit({.at_end = scene_.activation()}, Split({0, k}))) return;
    for (Guess guess : starts) {
      if (spent_ > search_work || inquiry_.solved()) return;
      for (double before = infinity; guess.misfit < 0.99 * before && spent_ <= search_work;) {
        before = guess.misfit;
        improve(guess);
      }
      const auto cuts = static_cast<double>(guess.split.parts - 1);
      if (cuts > 0)
        suspect(inquiry_, guess.recipe, guess.split, cost_of_recipe() + cuts * cost_of_rank(k));
    }
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  struct Guess {
    Recipe recipe;
    Split split;
    double misfit;
  };

  double cost_of_recipe() const { return 2 + cost_of_rank(std::ssize(recipes_)); }

  std::vector<Split> usual_splits() const {
    const Index k = scene_.problem.k;
    std::vector<Split> splits;
    if (anchors_.empty()) return splits;
    for (const Cuts& cuts : even_splits(k, 32)) splits.emplace_back(cuts);
    for (Index tile = 1; tile < k; tile += tile < 64 ? 1 : tile) {
      const bool usual = (tile & (tile - 1)) == 0;
      if (k / tile > (usual ? most_even_parts : 64)) continue;
      splits.emplace_back(cuts_every(tile, k));
      for (Index parts = 2; usual && parts * tile < k && parts <= 32;
           parts += parts < 4 ? 1 : parts)
        splits.emplace_back(cuts_every(tile, k), parts);
    }
    return splits;
  }

  /// The squares of the errors that it leaves. It is given up beyond `most`.
  double misfit(const Recipe& recipe, const Split& split, double most = infinity) {
    double squares = 0;
    for (std::size_t i = 0; i < anchors_.size() && squares <= most; ++i) {
      const Anchor& anchor = anchors_[i];
      parts_.assign(split.parts, 0);
      for (Index j = 0, part = 0; j + 1 < std::ssize(split.cuts); ++j) {
        parts_[part] += anchor.sums(split.cuts[j], split.cuts[j + 1]);
        if (++part == split.parts) part = 0;
      }
      spent_ += split.parts;
      const Position& at = anchor.probe->at;
      const Scalar error = recipe.follow(scene_, parts_, addends_[i]).value * scene_.gate_at(at) +
                           scene_.residual_at(at) - anchor.probe->truth.got;
      if (const double size = anchor.probe->product.size; size > 0)
        squares += std::norm(error / size);
    }
    return std::isnan(squares) ? infinity : squares;
  }

  /// Takes the alternative if it is plainly better.
  void weigh(Guess& guess, const Recipe& recipe, const Split& split, double by = 0.999) {
    const double other = misfit(recipe, split, by * guess.misfit);
    if (other < by * guess.misfit) guess = {recipe, split, other};
  }

  /// The nearest first.
  std::vector<Guess> best_of_each_recipe(const std::vector<Split>& splits) {
    std::vector<Guess> guesses;
    double nearest = infinity;
    for (const Recipe& recipe : splits.empty() ? std::vector<Recipe>() : recipes_) {
      Guess guess{recipe, splits[0], 3 * nearest};
      for (const Split& split : splits) weigh(guess, recipe, split);
      if (!(guess.misfit < 3 * nearest)) continue;
      nearest = std::min(nearest, guess.misfit);
      guesses.push_back(guess);
    }
    std::ranges::stable_sort(guesses, {}, &Guess::misfit);
    return guesses;
  }

  /// The best place for one more cut: on a coarse grid first, and then on finer ones around it.
  Guess with_cut(const Recipe& recipe, const Cuts& cuts) {
    const Index k = scene_.problem.k;
    Guess best{recipe, Split(cuts), infinity};
    Index low = 1, high = k - 1, found = 0;
    for (Index step = k / 64 + 1;; step = std::max<Index>(step / 4, 1)) {
      for (Index cut = std::max<Index>(low, 1); cut <= std::min(high, k - 1); cut += step) {
        Cuts more = cuts;
        const auto place = std::ranges::lower_bound(more, cut);
        if (*place == cut) continue;
        more.insert(place, cut);
        const double before = best.misfit;
        weigh(best, recipe, Split(std::move(more)), 1);
        if (best.misfit < before) found = cut;
      }
      if (step == 1) return best;
      std::tie(low, high) = std::pair(found - 2 * step, found + 2 * step);
    }
  }

  /// Moves or drops each cut, adds one, and tries the other recipes.
  void improve(Guess& guess) {
    for (Index i = 1; i < guess.split.parts; ++i) {
      Cuts fewer = guess.split.cuts;
      fewer.erase(fewer.begin() + i);
      if (Guess moved = with_cut(guess.recipe, fewer); moved.misfit < guess.misfit) guess = moved;
      weigh(guess, guess.recipe, Split(fewer), 1.05);
    }
    if (guess.split.parts < most_uneven_parts) {
      const Guess more = with_cut(guess.recipe, guess.split.cuts);
      if (more.misfit < 0.92 * guess.misfit) guess = more;
    }
    for (const Recipe& recipe : recipes_) weigh(guess, recipe, Split(guess.split), 0.9);
  }

  Inquiry& inquiry_;
  const Scene& scene_;
  std::vector<Recipe> recipes_;
  Anchors anchors_;
  std::vector<Addends> addends_;
  Values parts_;
  Index spent_ = 0;
};

}  // namespace

void suspect_epilogue(Inquiry& inquiry) {
  suspect_activation(inquiry);
  suspect_axis_of_bias(inquiry);
  suspect_gate_and_residual(inquiry);
  suspect_repeated_addends(inquiry);
  if (!inquiry.solved()) SplitSearch(inquiry).try_even_splits();
}

void suspect_uneven_parts(Inquiry& inquiry) { SplitSearch(inquiry).try_uneven_splits(); }

}  // namespace clgemm::diagnosis::causes
