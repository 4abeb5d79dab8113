// Copies of a contender that take its calls in turn, so that none finds its operands in a cache.
#pragma once

#include "cli/bench/contender.hpp"

namespace clgemm::cli::bench {

class Relay {
 public:
  /// Makes as many as fill `bytes` with their operands.
  explicit Relay(const std::function<std::unique_ptr<Contender>()>& make, Index bytes = 0);

  /// Of one, from calls back to back.
  double time_calls(int calls);
  /// Makes the first call, and adds what ran and how it was judged. Returns its time.
  double check_one_call(Json& result);
  /// Gives each other copy its first call, for which a driver may move its memory.
  void warm_up();

  std::size_t ways() const { return copies_.front()->ways(); }
  /// As Contender's.
  void use_way(std::size_t way);

 private:
  std::vector<std::unique_ptr<Contender>> copies_;
  std::size_t next_ = 0;
};

}  // namespace clgemm::cli::bench
