#include "cli/tune/budget.hpp"

#include "core/text.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <utility>

namespace clgemm::cli {
namespace {

volatile std::sig_atomic_t was_interrupted = 0;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Budget::Budget(double seconds) : seconds_(seconds), on_terminal_(isatty(STDERR_FILENO) != 0) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { was_interrupted = 1; });
}

double Budget::spent() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Budget::interrupted() { return was_interrupted != 0; }

void Budget::check_in() {
  const double now = spent();
  if (now >= seconds_ || interrupted()) throw Stop();
  if (now < next_showing_ || label_.empty()) return;

  constexpr int cells = 20;
  const std::string line =
      formatted("[{:.<{}}] {:.0f} of {:g} s  {}",
                std::string(static_cast<std::size_t>(cells * now / seconds_), '#'), cells, now,
                seconds_, label_);
  if (on_terminal_) {
    std::fprintf(stderr, "\r%s\033[K", line.substr(0, terminal_width() - 1).c_str());
    bar_is_shown_ = true;
  } else {
    std::fprintf(stderr, "%s\n", line.c_str());
  }
  next_showing_ = now + (on_terminal_ ? 0.1 : seconds_ / 10);
}

void Budget::hide_bar() {
  if (!std::exchange(bar_is_shown_, false)) return;
  std::fputs("\r\033[K", stderr);
  next_showing_ = 0;
}

}  // namespace clgemm::cli
