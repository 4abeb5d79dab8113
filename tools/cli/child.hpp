// A child process that answers requests, and that may die or hang at any time.
#pragma once

#include "cli/budget.hpp"
#include "cli/json.hpp"
#include "platform/child_process.hpp"

#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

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

  /// Kills the child and all that it started. Returns how it ended.
  std::string end();

 private:
  Serve serve_;
  Budget& budget_;
  std::optional<platform::ChildProcess> process_;
};

}  // namespace clgemm::cli
