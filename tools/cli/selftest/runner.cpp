#include "cli/failure.hpp"
#include "cli/flags.hpp"
#include "cli/progress_bar.hpp"
#include "cli/selftest/selftest.hpp"
#include "core/text.hpp"

namespace clgemm::cli::selftest {
namespace {

/// `failed_program` is the first that the library reports meanwhile.
Outcome outcome_of(const Device& device, const Case& one, const std::string& failed_program) {
  using enum Outcome::Verdict;
  if (!has_type(device, one.type))
    return {skipped, formatted("the device lacks {}", name_of(one.type))};
  try {
    if (const std::string fault = one.run(device); !fault.empty())
      return {wrong, fault, last_plan()};
    if (failed_program.empty()) return {passed, "", last_plan()};
    return {broken, "another plan had to stand in: " + failed_program, last_plan()};
  } catch (const Error& error) {
    if (!failed_program.empty()) return {broken, failed_program};
    const bool refused =
        error.status() == Status::unsupported || error.status() == Status::plan_refused;
    return {refused && one.may_be_refused ? skipped : broken, error.what()};
  } catch (...) {
    return {broken, current_failure().what()};
  }
}

}  // namespace

bool has_type(const Device& device, Type type) {
  return has(device.facts["types"], name_of(is_fp8(type) || has_blocks(type) ? Type::f32 : type));
}

std::set<std::string> run_cases(Device& device, std::vector<Case>& cases) {
  std::set<std::string> warnings;
  std::string failed_program, last_topic;
  const auto listen = [&](LogLevel level, const std::string& message) {
    const std::string first_line = message.substr(0, message.find('\n'));
    if (level == LogLevel::error && message.find("\nsource:\n") != std::string::npos) {
      if (failed_program.empty()) failed_program = first_line;
    } else if (level != LogLevel::info) {
      warnings.insert(first_line);
    }
  };
  ProgressBar bar;
  for (int done = 0, failures = 0; Case & one : cases) {
    // Before the case, so that a driver that crashes or hangs leaves its name.
    const std::string on = one.family.empty() ? "" : " on " + one.family;
    if (const std::string topic = (bar.on_terminal() ? one.name : one.routine) + on;
        topic != std::exchange(last_topic, topic)) {
      bar.show(done / static_cast<double>(cases.size()),
               formatted("{} of {}{}  {}", done, cases.size(),
                         failures == 0 ? "" : formatted(", {} failed", failures), topic));
    }
    // A handle reports a failed program once, and from then on goes round it without a word. So
    // each case gets a new one, which inherits the programs.
    device.handle = Handle(device.queue);
    device.handle.set_log_callback(listen);
    failed_program.clear();
    one.outcome = outcome_of(device, one, failed_program);
    device.handle.set_log_callback({});
    failures += one.outcome.failed();
    ++done;
  }
  return warnings;
}

}  // namespace clgemm::cli::selftest
