#include "cli/tune/search.hpp"

#include "cli/options.hpp"
#include "core/text.hpp"
#include "gemm/plan_name.hpp"

#include <algorithm>

namespace clgemm::cli::tune {
namespace {

/// So many times slower than the best, a plan is behind, or far behind.
constexpr double behind = 1.25, far_behind = 3;
/// A family's list is left after two plans that are behind, or one that is far behind.
constexpr int most_strikes = 2;
constexpr std::size_t climbers = 3;

using engine::PlanName;
using Setting = PlanName::Setting;

/// Moves know parameters only by their names. Of tile_m, these are "tile" and "m".
std::string stem_of(const Setting& of) { return of.parameter.substr(0, of.parameter.rfind('_')); }
std::string axis_of(const Setting& of) { return of.parameter.substr(of.parameter.rfind('_') + 1); }

struct Step {
  int times = 1, over = 1, plus = 0;
};
/// Each with the place of the setting that takes it.
using Steps = std::vector<std::pair<std::size_t, Step>>;

/// The most promising first.
std::vector<Steps> steps_from(const std::vector<Setting>& settings) {
  constexpr Step twice{2}, half{1, 2};
  std::vector<Steps> all;
  // Changes each two parameters that have `part` in common.
  const auto add_pairs = [&](auto part, Step first, Step second) {
    for (std::size_t i = 0; i < settings.size(); ++i)
      for (std::size_t j = i + 1; j < settings.size(); ++j)
        if (part(settings[i]) == part(settings[j])) all.push_back({{i, first}, {j, second}});
  };
  for (std::size_t i = 0; i < settings.size(); ++i) {
    for (const Step step : {settings[i].value == 0 ? Step{.plus = 1} : twice, half})
      all.push_back({{i, step}});
  }
  for (const auto& [more, less] : {std::pair(twice, half), std::pair(Step{4, 3}, Step{3, 4})}) {
    add_pairs(stem_of, more, less);
    add_pairs(stem_of, less, more);
  }
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const bool small = settings[i].value <= 8;
    for (const Step step :
         {small ? Step{.plus = 1} : Step{3, 2}, small ? Step{.plus = -1} : Step{3, 4}, Step{0}})
      all.push_back({{i, step}});
  }
  for (const auto part : {axis_of, stem_of})
    for (const Step step : {twice, half}) add_pairs(part, step, step);
  return all;
}

/// The way from a plan to a neighbour.
struct Move {
  std::string label;  ///< The same from every plan of a family.
  /// Names to offer the planner until it takes one: the bare change, then with the multiples of the
  /// changed parameters adjusted, then with all unrelated ones left to the planner.
  std::vector<std::string> spellings;
};

/// It has no spellings if a step changes nothing.
Move move_by(const Steps& steps, const PlanName& from) {
  PlanName bare = from, adjusted = from, partial{from.family};
  std::string label = from.family;
  std::set<std::string> stems;
  for (const auto& [at, step] : steps) {
    const Setting& setting = from.settings[at];
    const int old = setting.value, fresh = old * step.times / step.over + step.plus;
    if (fresh == old || fresh < 0) return {};
    label += formatted(" {}*{}/{}+{}", setting.parameter, step.times, step.over, step.plus);
    stems.insert(stem_of(setting));
    bare.settings[at].value = fresh;
    for (Setting& other : adjusted.settings) {
      if (axis_of(other) == axis_of(setting) && old > 0 && fresh > 0 && other.value >= old &&
          other.value % old == 0)
        other.value = std::max(other.value / fresh, 1) * fresh;
    }
  }
  for (const auto& [at, step] : steps) adjusted.settings[at] = bare.settings[at];
  for (const Setting& setting : bare.settings)
    if (stems.contains(stem_of(setting))) partial.settings.push_back(setting);
  return {label, {bare.text(), adjusted.text(), partial.text()}};
}

}  // namespace

std::optional<std::string> Search::next() {
  last_move_.clear();
  // A long list of plans that are all good must not take the whole budget.
  const bool list_first = results_.size() < 8 || results_.size() % 2 == 0;
  if (auto plan = list_first ? next_start() : std::nullopt) return plan;
  for (std::size_t rank = 0; rank < std::min(climbers, results_.size()); ++rank) {
    if (results_[rank].speed * behind <= results_.front().speed) break;
    if (auto plan = next_neighbour(results_[rank].plan)) return plan;
  }
  return next_start();
}

void Search::note(const std::string& plan, double speed) {
  const double best = results_.empty() ? 0 : results_.front().speed;
  Standing& family = families_[family_of(plan)];
  if (last_move_.empty()) {
    ++family.tried;
    family.strikes += speed > 0 && speed * far_behind < best ? most_strikes : speed * behind < best;
  } else {
    int& setbacks = setbacks_[last_move_];
    setbacks = speed > best ? -1 : std::max(setbacks, 0) + 1;
  }
  seen_.insert(plan);
  results_.insert(std::ranges::upper_bound(results_, speed, std::greater{}, &Result::speed),
                  {plan, speed});
}

/// The families take turns.
std::optional<std::string> Search::next_start() {
  const auto standing = [&](const std::string& plan) { return families_[family_of(plan)]; };
  std::erase_if(starts_, [&](const auto& plan) { return standing(plan).strikes >= most_strikes; });
  while (!starts_.empty()) {
    const auto start = std::ranges::min_element(
        starts_, {}, [&](const auto& plan) { return standing(plan).tried; });
    const std::string name = std::move(*start);
    starts_.erase(start);
    if (auto plan = resolve_(name); plan && !seen_.contains(*plan)) return plan;
  }
  return std::nullopt;
}

std::optional<std::string> Search::next_neighbour(const std::string& plan) {
  const PlanName from = PlanName::parse(plan).with_usual_accuracy();
  std::vector<Move> moves;
  for (const Steps& steps : steps_from(from.settings)) moves.push_back(move_by(steps, from));
  std::ranges::stable_sort(moves, {}, [&](const Move& move) { return setbacks_[move.label]; });
  for (const Move& move : moves) {
    if (!seen_.insert(plan + " by " + move.label).second) continue;
    for (const std::string& name : move.spellings) {
      std::optional<std::string> whole = resolve_(name);
      if (!whole) continue;
      if (seen_.contains(*whole)) break;
      last_move_ = move.label;
      return whole;
    }
  }
  return std::nullopt;
}

}  // namespace clgemm::cli::tune
