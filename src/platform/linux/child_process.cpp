#include "platform/child_process.hpp"

#include "platform/linux/descriptor.hpp"
#include "platform/signals.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

namespace clgemm::platform {
namespace {

void send_line(int socket, std::string line) {
  line += '\n';
  send(socket, line.data(), line.size(), MSG_NOSIGNAL);
}

/// Appends what has come, and returns false if the other side is gone.
bool receive_more(int socket, std::string& line) {
  std::array<char, 4096> bytes{};
  const ssize_t count = read(socket, bytes.data(), bytes.size());
  if (count > 0) line.append(bytes.data(), count);
  return count > 0;
}

[[noreturn]] void live_as_child(int socket, const ChildProcess::Serve& serve) noexcept {
  // In a group of its own, it is out of Ctrl-C's reach, and can be killed with its compilers.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  stop_handling_signals();
  std::signal(SIGTTOU, SIG_IGN);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  for (std::string request; receive_more(socket, request);) {
    if (request.ends_with('\n')) send_line(socket, serve(std::exchange(request, {})));
  }
  _exit(0);
}

}  // namespace

struct ChildProcess::Handles {
  Handles(pid_t child, int own_end) : process(child), socket(own_end) {}

  pid_t process;
  Descriptor socket;
};

ChildProcess::ChildProcess(const Serve& serve) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  const pid_t process = connected ? fork() : -1;
  if (process < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a child process");
  close(ends[process == 0 ? 0 : 1]);
  if (process == 0) live_as_child(ends[1], serve);
  setpgid(process, process);
  handles_ = std::make_unique<Handles>(process, ends[0]);
}

ChildProcess::~ChildProcess() {
  if (handles_) kill({});
}

void ChildProcess::send(const std::string& request) const {
  send_line(handles_->socket.get(), request);
}

bool ChildProcess::receive(std::string& reply, std::chrono::milliseconds patience) const {
  pollfd news{handles_->socket.get(), POLLIN, 0};
  return poll(&news, 1, static_cast<int>(patience.count())) <= 0 || receive_more(news.fd, reply);
}

std::string ChildProcess::kill(std::chrono::duration<double> patience) {
  const pid_t process = handles_->process;
  ::kill(-process, SIGKILL);
  handles_.reset();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  int status = 0;
  while (waitpid(process, &status, WNOHANG) == 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : "exit status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace clgemm::platform
