#include "cli/progress_bar.hpp"

#include "core/log.hpp"
#include "core/text.hpp"
#include "platform/process.hpp"

#include <chrono>
#include <cstdio>
#include <memory>
#include <utility>

namespace clgemm::cli {

ProgressBar::ProgressBar() : on_terminal_(platform::has_terminal()) {}

void ProgressBar::show(double done, const std::string& label) {
  constexpr int cells = 20;
  const std::string filled(static_cast<std::size_t>(cells * done), '#');
  const std::string line = formatted("[{:.<{}}] {}", filled, cells, label);
  if (!on_terminal_) return print_line(line);
  // A line that wrapped could not be drawn over.
  std::fprintf(stderr, "\r%s\033[K", line.substr(0, platform::terminal_width() - 1).c_str());
  is_shown_ = true;
}

void ProgressBar::hide() {
  if (std::exchange(is_shown_, false)) std::fputs("\r\033[K", stderr);
}

std::function<void(double)> bar_if_slow(std::string label) {
  using Clock = std::chrono::steady_clock;
  const auto bar = std::make_shared<ProgressBar>();
  const std::chrono::seconds delay(bar->on_terminal() ? 1 : 10);
  return [=, label = std::move(label), due = Clock::now() + delay](double done) mutable {
    if (done == 1) return bar->hide();
    if (Clock::now() < due) return;
    bar->show(done, label);
    if (!bar->on_terminal()) due = Clock::now() + delay;
  };
}

}  // namespace clgemm::cli
