#include "cli/child.hpp"

#include "cli/failure.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace clgemm::cli {
namespace {

Json reply_to(const std::string& request, const Child::Serve& serve) {
  try {
    return {{"answer", serve(Json::parse(request))}};
  } catch (...) {
    const Failure failure = current_failure();
    return {{"error", failure.what()}, {"exit", failure.exit}};
  }
}

}  // namespace

double Budget::spent() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Budget::check_in() {
  const double now = spent();
  if (now >= seconds_ || platform::was_signalled()) throw Stop();
  if (now < next_showing_ || label_.empty()) return;

  bar_.show(now / seconds_, formatted("{:.0f} of {:g} s  {}", now, seconds_, label_));
  next_showing_ = now + (bar_.on_terminal() ? 0.1 : seconds_ / 10);
}

void Budget::hide_bar() {
  bar_.hide();
  if (bar_.on_terminal()) next_showing_ = 0;
}

Json Child::ask(const Json& request, double seconds) {
  budget_.check_in();
  if (!process_)
    process_.emplace([this](const std::string& line) { return to_text(reply_to(line, serve_)); });
  const double deadline = budget_.spent() + seconds;
  process_->send(to_text(request));
  std::string reply;
  while (!reply.ends_with('\n')) {
    budget_.check_in();
    if (!process_->receive(reply, std::chrono::milliseconds(20))) throw Mishap("crashed", end());
    if (budget_.spent() > deadline) {
      end();
      throw Mishap("timed out", formatted("no end after {:.1f} s", seconds));
    }
  }
  Json parsed = Json::parse(reply);
  if (parsed.contains("error")) throw Failure(parsed["exit"], parsed["error"]);
  return std::move(parsed["answer"]);
}

std::string Child::end() {
  if (!process_) return "";
  // A process that is stuck in its driver must not take the budget with it.
  const std::chrono::duration<double> patience(std::clamp(budget_.left(), 0.1, 2.0));
  std::string ending = process_->kill(patience);
  process_.reset();
  return ending;
}

}  // namespace clgemm::cli
