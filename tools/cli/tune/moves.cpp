#include "cli/tune/moves.hpp"

#include "core/text.hpp"
#include "gemm/plan_name.hpp"

#include <algorithm>

namespace clgemm::cli {
namespace {

using engine::PlanName;
using Setting = PlanName::Setting;

struct Step {
  int times = 1, over = 1, plus = 0;

  int operator()(int value) const { return value * times / over + plus; }
};

constexpr Step twice{2}, half{1, 2};

struct Change {
  const Setting* setting;
  Step step;
};

/// Of tile_m, these are "tile" and "m".
std::string_view stem_of(const Setting& setting) {
  return std::string_view(setting.parameter).substr(0, setting.parameter.rfind('_'));
}
std::string_view axis_of(const Setting& setting) {
  return std::string_view(setting.parameter).substr(setting.parameter.rfind('_') + 1);
}

class Mover {
 public:
  explicit Mover(const PlanName& from) : from_(from) {}

  void add(std::initializer_list<Change> changes) {
    PlanName bare = from_, adjusted = from_, partial{from_.family};
    std::string label = from_.family;
    for (const auto& [setting, step] : changes) {
      const int old = setting->value, fresh = step(old);
      if (fresh == old || fresh < 0) return;
      label += formatted(" {}*{}/{}+{}", setting->parameter, step.times, step.over, step.plus);
      for (Setting& other : adjusted.settings) {
        if (axis_of(other) == axis_of(*setting) && old > 0 && fresh > 0 && other.value >= old &&
            other.value % old == 0)
          other.value = std::max(other.value / fresh, 1) * fresh;
      }
    }
    for (const auto& [setting, step] : changes) {
      const auto at = setting - from_.settings.data();
      bare.settings[at].value = adjusted.settings[at].value = step(setting->value);
    }
    for (const Setting& setting : bare.settings) {
      const auto is_kin = [&](const Change& by) {
        return stem_of(*by.setting) == stem_of(setting);
      };
      if (std::ranges::any_of(changes, is_kin)) partial.settings.push_back(setting);
    }
    moves.push_back({label, {bare.text(), adjusted.text(), partial.text()}});
  }

  /// Changes each two parameters that have `part` in common.
  void add_pairs(std::string_view (*part)(const Setting&), Step first, Step second) {
    for (const Setting& x : from_.settings)
      for (const Setting& y : from_.settings)
        if (&x < &y && part(x) == part(y)) add({{&x, first}, {&y, second}});
  }

  std::vector<Move> moves;

 private:
  const PlanName& from_;
};

}  // namespace

std::vector<Move> moves_from(const std::string& plan) {
  const PlanName from = PlanName::parse(plan).with_usual_accuracy();
  Mover mover(from);
  for (const Setting& setting : from.settings) {
    mover.add({{&setting, setting.value == 0 ? Step{.plus = 1} : twice}});
    mover.add({{&setting, half}});
  }
  for (const auto& [more, less] : {std::pair(twice, half), std::pair(Step{4, 3}, Step{3, 4})}) {
    mover.add_pairs(stem_of, more, less);
    mover.add_pairs(stem_of, less, more);
  }
  for (const Setting& setting : from.settings) {
    const bool small = setting.value <= 8;
    mover.add({{&setting, small ? Step{.plus = 1} : Step{3, 2}}});
    mover.add({{&setting, small ? Step{.plus = -1} : Step{3, 4}}});
    mover.add({{&setting, Step{0}}});
  }
  for (const auto part : {axis_of, stem_of}) {
    mover.add_pairs(part, twice, twice);
    mover.add_pairs(part, half, half);
  }
  return std::move(mover.moves);
}

}  // namespace clgemm::cli
