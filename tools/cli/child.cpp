#include "cli/child.hpp"

#include "cli/failure.hpp"
#include "core/text.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

namespace clgemm::cli {
namespace {

/// If the other side is gone, the next read will say so.
void send_line(int socket, const Json& message) {
  const std::string line = to_text(message) + '\n';
  send(socket, line.data(), line.size(), MSG_NOSIGNAL);
}

/// Appends what has come, and returns false if the other side is gone.
bool receive_more(int socket, std::string& line) {
  std::array<char, 4096> bytes{};
  const ssize_t count = read(socket, bytes.data(), bytes.size());
  if (count > 0) line.append(bytes.data(), count);
  return count > 0;
}

Json reply_to(const std::string& request, const Child::Serve& serve) {
  try {
    return {{"answer", serve(Json::parse(request))}};
  } catch (...) {
    const Failure failure = current_failure();
    return {{"error", failure.what()}, {"exit", failure.exit}};
  }
}

[[noreturn]] void live_as_child(int socket, const Child::Serve& serve) noexcept {
  // In a group of its own, it is out of Ctrl-C's reach, and can be killed with its compilers.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  stop_handling_signals();
  std::signal(SIGTTOU, SIG_IGN);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  for (std::string request; receive_more(socket, request);) {
    if (request.ends_with('\n')) send_line(socket, reply_to(std::exchange(request, {}), serve));
  }
  _exit(0);
}

}  // namespace

void Child::start() {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  const pid_t process = connected ? fork() : -1;
  if (process < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a child process");
  close(ends[process == 0 ? 0 : 1]);
  if (process == 0) live_as_child(ends[1], serve_);
  setpgid(process, process);
  process_ = process;
  socket_ = ends[0];
}

Json Child::ask(const Json& request, double seconds) {
  budget_.check_in();
  if (process_ == 0) start();
  const double deadline = budget_.spent() + seconds;
  send_line(socket_, request);
  std::string reply;
  while (!reply.ends_with('\n')) {
    budget_.check_in();
    if (pollfd news{socket_, POLLIN, 0}; poll(&news, 1, 20) > 0) {
      if (receive_more(socket_, reply)) continue;
      const int status = end();
      throw Mishap("crashed", WIFSIGNALED(status)
                                  ? strsignal(WTERMSIG(status))
                                  : formatted("exit status {}", WEXITSTATUS(status)));
    }
    if (budget_.spent() > deadline) {
      end();
      throw Mishap("timed out", formatted("no end after {:.1f} s", seconds));
    }
  }
  Json parsed = Json::parse(reply);
  if (parsed.contains("error")) throw Failure(parsed["exit"], parsed["error"]);
  return std::move(parsed["answer"]);
}

int Child::end() {
  if (process_ == 0) return 0;
  kill(-process_, SIGKILL);
  close(socket_);
  // A process that is stuck in its driver must not take the budget with it.
  const double patience = std::clamp(budget_.left(), 0.1, 2.0) + budget_.spent();
  int status = 0;
  while (waitpid(process_, &status, WNOHANG) == 0 && budget_.spent() < patience)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  process_ = 0;
  return status;
}

}  // namespace clgemm::cli
