#include "cli/bench/relay.hpp"

#include "cli/product_list.hpp"
#include "cli/timing.hpp"

namespace clgemm::cli::bench {

Relay::Relay(const std::function<std::unique_ptr<Contender>()>& make, Index bytes) {
  copies_.push_back(make());
  while (std::ssize(copies_) < copies_to_cycle(bytes, copies_.front()->task().bytes())) {
    for (Task::Data& operand : copies_.back()->task().operands) operand.shared_copy.reset();
    copies_.push_back(make());
  }
}

double Relay::time_calls(int calls) {
  double total = 0;
  for (int left = calls; left > 0;) {
    int run = left;
    for (const auto& copy : copies_) run = copy->prepare(run);
    total += seconds_of([&] {
      for (int call = 0; call < run; ++call) {
        copies_[next_]->enqueue();
        if (++next_ == copies_.size()) next_ = 0;
      }
      copies_.front()->finish();  // They share a queue.
    });
    left -= run;
  }
  return total / calls;
}

double Relay::check_one_call(Json& result) {
  Contender& first = *copies_[next_];
  const double seconds = time_calls(1);
  result["detail"] = first.detail() + first.task().remark;
  if (copies_.size() > 1) result["copies"] = copies_.size();
  result.update(first.findings());
  return seconds;
}

void Relay::warm_up() {
  if (copies_.size() > 1) time_calls(static_cast<int>(copies_.size()) - 1);
}

void Relay::use_way(std::size_t way) {
  for (const auto& copy : copies_) copy->use_way(way);
}

}  // namespace clgemm::cli::bench
