#include "platform/signals.hpp"

#include "platform/atomic_file.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <csignal>

namespace clgemm::platform {
namespace {

constexpr std::array fatal_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                   SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

pthread_t main_thread;
std::atomic<bool> is_deferring, interrupted;
std::atomic<int> postponed;

void on_fatal_signal(int signal) {
  if (is_deferring) {
    postponed = signal;
  } else if (pthread_equal(pthread_self(), main_thread) == 0) {
    // That thread writes the files, and holds signals back while it puts one in place.
    pthread_kill(main_thread, signal);
  } else {
    AtomicFile::abandon_draft();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

void handle_with(void (*handler)(int)) {
  for (const int signal : fatal_signals) {
    struct sigaction now {};
    sigaction(signal, nullptr, &now);
    if (now.sa_handler != SIG_IGN) std::signal(signal, handler);
  }
}

}  // namespace

void handle_signals() {
  main_thread = pthread_self();
  handle_with(on_fatal_signal);
  // A write past the limit on a file's size then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_handling_signals() { handle_with(SIG_DFL); }

DeferredSignals::DeferredSignals() { is_deferring = true; }

DeferredSignals::~DeferredSignals() {
  is_deferring = false;
  if (postponed != 0) std::raise(postponed);
}

bool was_signalled() { return interrupted || postponed != 0; }

void survive_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
}

void restore_handlers_after(FunctionRef<bool()> work) {
  std::array<struct sigaction, NSIG> before{};
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &before[signal]);
  if (!work()) return;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction now {};
    sigaction(signal, nullptr, &now);
    if (now.sa_handler != before[signal].sa_handler) sigaction(signal, &before[signal], nullptr);
  }
}

}  // namespace clgemm::platform
