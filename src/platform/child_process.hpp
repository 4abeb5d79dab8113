// A copy of this process that answers each line of text with another.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

namespace clgemm::platform {

/// It is out of Ctrl-C's reach, dumps no core, prints only to standard error, and dies with this
/// process.
class ChildProcess {
 public:
  using Serve = std::function<std::string(const std::string& request)>;

  /// This process must have no other threads. Throws std::system_error.
  explicit ChildProcess(const Serve& serve);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Adds the line's end. If the child is gone, receive() will say so.
  void send(const std::string& request) const;
  /// Appends what has come within the time, of which a whole reply ends in '\n'. Returns false if
  /// the child is gone.
  bool receive(std::string& reply, std::chrono::milliseconds patience) const;

  /// The last call on it: kills the child and all that it started, and waits no longer than the
  /// time for that. Returns how it ended, such as "Segmentation fault" or "exit status 3".
  std::string kill(std::chrono::duration<double> patience);

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace clgemm::platform
