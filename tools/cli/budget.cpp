#include "cli/budget.hpp"

#include "core/text.hpp"

namespace clgemm::cli {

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

}  // namespace clgemm::cli
