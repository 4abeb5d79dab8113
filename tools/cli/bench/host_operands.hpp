// A task's operands in host memory, for a library that works there.
#pragma once

#include "cli/bench/task.hpp"
#include "exercise/host_copy.hpp"

namespace clgemm::cli::bench {

/// Each is copied when it is first wanted, and an input only once for all such libraries.
class HostOperands {
 public:
  explicit HostOperands(Task& task) : task_(task), copies_(task.operands.size()) {}

  exercise::HostCopy& operator[](std::size_t number) {
    std::shared_ptr<exercise::HostCopy>& copy = copies_[number];
    Task::Data& operand = task_.operands[number];
    if (!copy) copy = operand.shared_copy.lock();
    if (!copy) {
      copy = std::make_shared<exercise::HostCopy>(*operand.host, operand.step);
      if (!operand.written) operand.shared_copy = copy;
    }
    return *copy;
  }

 private:
  Task& task_;
  std::vector<std::shared_ptr<exercise::HostCopy>> copies_;
};

}  // namespace clgemm::cli::bench
