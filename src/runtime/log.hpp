// A handle's messages and reports, and who hears of them.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace clgemm::runtime {

enum class Level { error = 1, warning, info };

class Log {
 public:
  using Listener = std::function<void(Level, const std::string&)>;

  /// For a thread that must hold a lock: listeners hear what it writes only when this ends.
  class Delay {
   public:
    Delay();
    Delay(const Delay&) = delete;
    ~Delay();

    using Tellings = std::vector<std::function<void()>>;
    /// For another thread to call instead.
    Tellings take() { return std::exchange(tellings_, {}); }

   private:
    Tellings tellings_;
  };

  explicit Log(bool print) : print_(print) {}

  void set_listener(Listener listener);

  /// Hold no lock while calling this, unless under a Delay: the listener may call the library. An
  /// error is a report, which is kept, and told only once.
  void write(Level level, const std::string& message);

  /// Null past the last. Reports never move.
  const std::string* report(std::size_t index) const;

 private:
  const bool print_;
  mutable std::mutex mutex_;
  Listener listener_;
  std::deque<std::string> reports_;
  std::set<std::string_view> reported_;  ///< The same texts, to be found quickly.
};

}  // namespace clgemm::runtime
