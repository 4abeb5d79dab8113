#include "cli/tune/search.hpp"

#include "cli/tune/moves.hpp"

#include <algorithm>

namespace clgemm::cli {
namespace {

/// So many times slower than the best, a plan is behind, or far behind.
constexpr double behind = 1.25, far_behind = 3;
/// A family's list is left after two plans that are behind, or one that is far behind.
constexpr int most_strikes = 2;
constexpr std::size_t climbers = 3;

}  // namespace

std::string family_of(const std::string& plan) { return plan.substr(0, plan.find(':')); }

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
  std::vector<Move> moves = moves_from(plan);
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

}  // namespace clgemm::cli
