// A child process that answers lines with lines, and that may die or hang at any time.
#pragma once

#include "cli/tune/budget.hpp"

#include <sys/types.h>

#include <functional>
#include <limits>
#include <stdexcept>

namespace clgemm::cli {

/// Why a request came to nothing.
struct Mishap : std::runtime_error {
  Mishap(std::string word, const std::string& detail)
      : std::runtime_error(detail), verdict(std::move(word)) {}

  std::string verdict;
};

inline constexpr double no_limit = std::numeric_limits<double>::infinity();

class Child {
 public:
  using Serve = std::function<std::string(const std::string&)>;

  /// `serve` runs in each new child. Children are forked, so this process must have no threads, and
  /// so must not have used OpenCL.
  Child(Serve serve, Budget& budget) : serve_(std::move(serve)), budget_(budget) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { end(); }

  /// Starts a child if there is none. Throws Stop, or a Mishap if it dies or exceeds `seconds`.
  std::string ask(const std::string& request, double seconds);

  /// Kills the child and all that it started. Returns its wait status.
  int end();

 private:
  void start();

  Serve serve_;
  Budget& budget_;
  pid_t process_ = 0;
  int socket_ = -1;
};

}  // namespace clgemm::cli
