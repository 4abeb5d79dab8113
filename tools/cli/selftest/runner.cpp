#include "cli/selftest/runner.hpp"

#include "cli/failure.hpp"
#include "cli/progress_bar.hpp"
#include "core/text.hpp"

namespace clgemm::cli::selftest {
namespace {

using enum Outcome::Verdict;

/// What the library says during one case. A handle reports a failed program once, and from then on
/// goes round it without a word. So each case gets a new one, which inherits the programs.
class Listener {
 public:
  Listener(Device& device, std::set<std::string>& warnings) : handle_(device.handle) {
    handle_ = Handle(device.queue);
    handle_.set_log_callback([&](LogLevel level, const std::string& message) {
      const std::string first_line = message.substr(0, message.find('\n'));
      if (level == LogLevel::error && message.find("\nsource:\n") != std::string::npos) {
        if (failed_program.empty()) failed_program = first_line;
      } else if (level != LogLevel::info) {
        warnings.insert(first_line);
      }
    });
  }
  Listener(const Listener&) = delete;
  ~Listener() { clgemm_set_log_callback(handle_.get(), nullptr, nullptr); }

  std::string failed_program;  ///< The first.

 private:
  Handle& handle_;
};

Outcome attempt(Device& device, const Case& one, std::set<std::string>& warnings) {
  const Listener listener(device, warnings);
  const std::string& failed_program = listener.failed_program;
  try {
    if (const std::string fault = one.run(device); !fault.empty())
      return {wrong, fault, last_plan()};
    if (failed_program.empty()) return {passed, "", last_plan()};
    return {broken, "another plan had to stand in: " + failed_program, last_plan()};
  } catch (const Error& error) {
    if (!failed_program.empty()) return {broken, failed_program};
    // A device may be too small for a family, but every routine must find some way to run.
    const bool refused =
        error.status() == Status::unsupported || error.status() == Status::plan_refused;
    return {refused && !one.family.empty() ? skipped : broken, error.what()};
  }
}

Outcome outcome_of(Device& device, const Case& one, std::set<std::string>& warnings) {
  const Json& types = device.facts["types"];
  if (const std::string type(name_of(one.type)); std::count(types.begin(), types.end(), type) == 0)
    return {skipped, "the device lacks " + type};
  try {
    return attempt(device, one, warnings);
  } catch (...) {
    return {broken, current_failure().what()};
  }
}

}  // namespace

Results run_cases(Device& device, const std::vector<Case>& cases) {
  Results results;
  ProgressBar bar;
  std::string last_topic;
  for (const Case& one : cases) {
    // Before the case, so that a driver that crashes or hangs leaves its name.
    const std::string on = one.family.empty() ? "" : " on " + one.family;
    if (const std::string topic = (bar.on_terminal() ? one.name : one.routine) + on;
        topic != std::exchange(last_topic, topic)) {
      const std::size_t done = results.outcomes.size();
      const auto failures = std::ranges::count_if(results.outcomes, &Outcome::failed);
      bar.show(static_cast<double>(done) / static_cast<double>(cases.size()),
               formatted("{} of {}{}  {}", done, cases.size(),
                         failures == 0 ? "" : formatted(", {} failed", failures), topic));
    }
    results.outcomes.push_back(outcome_of(device, one, results.warnings));
  }
  return results;
}

}  // namespace clgemm::cli::selftest
