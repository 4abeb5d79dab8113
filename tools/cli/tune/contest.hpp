// Tunes one product. Each candidate challenges the best so far, and a winner is saved at once, so
// that the contest may be cut short at any time.
#pragma once

#include "cli/tune/lab.hpp"
#include "gemm/tuning/tuning_file.hpp"

namespace clgemm::cli {

struct Trial {
  std::string plan;
  std::string origin;  ///< "model", "record", "planner" or "search".
  std::string verdict, detail;
  double seconds = 0;  ///< 0 unless it was timed.
  double gain = 0;     ///< The model's time over its own, in alternation.
  Json diagnosis;      ///< Null unless it was wrong.
};

/// What all contests share.
struct Venue {
  Lab& lab;
  Budget& budget;
  double timeout;  ///< Seconds for one build.
  engine::TuningFile file;
  engine::TunedDevice device;
  std::function<void(const Trial&)> on_verdict;
  std::function<void(const engine::Record&)> on_saving;
};

class Contest {
 public:
  /// `explanation` is the library's, for the lab's product number `product`.
  Contest(const Venue& venue, std::size_t product, const Json& explanation)
      : venue_(venue), product_(product), explanation_(explanation) {}

  /// After the first, starts no candidate that would end much later than in `seconds`. Throws Stop,
  /// or a Failure or Mishap if there is nothing to measure against.
  void run(double seconds);

 private:
  using Times = std::vector<double>;

  void find_baseline(double limit);
  /// Returns the speed that the search is to go by.
  double challenge(const std::string& plan, const char* origin);
  void judge(Trial& trial, const std::function<void()>& examine);
  Json diagnose();
  bool wins_rematch(Trial& trial);
  void save();

  double run_once(const std::string& plan, double build_limit, double run_limit);
  void verify(Task task, const std::string& plan, double limit);
  double time(const std::string& plan, double limit);
  /// For a turn, before which a new child has to build the plan again.
  double turn_limit() const { return venue_.timeout + 100 * best_.model_seconds; }
  std::optional<std::string> resolve(const std::string& name);

  const Venue& venue_;
  const std::size_t product_;
  const Json& explanation_;
  Json baseline_;  ///< The model's choice, as the library explains it.
  engine::Record best_;
  std::vector<Trial> trials_;
};

}  // namespace clgemm::cli
