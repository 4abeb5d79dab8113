// A child process that answers requests, and that may die or hang at any time.
#pragma once

#include "cli/budget.hpp"
#include "cli/json.hpp"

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
  using Serve = std::function<Json(const Json&)>;

  /// `serve` runs in each new child. Children are forked, so this process must have no threads, and
  /// so must not have used OpenCL.
  Child(Serve serve, Budget& budget) : serve_(std::move(serve)), budget_(budget) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { end(); }

  /// Starts a child if there is none. Throws Stop, a Mishap if it dies or exceeds `seconds`, or the
  /// Failure that it met with.
  Json ask(const Json& request, double seconds = no_limit);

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
