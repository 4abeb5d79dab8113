// Builds, proves and runs the steps of every call on one queue.
#pragma once

#include "runtime/runtime.hpp"
#include "runtime/step_list.hpp"

#include <map>

namespace clgemm::runtime {

class Executor {
 public:
  explicit Executor(Runtime& runtime) : runtime_(runtime) {}

  /// Enqueues the steps that `list_steps` gives, and hands the caller its events. If the device
  /// turns them away before one can have written the `output`, it asks for others: with less
  /// scratch, or without the kernel that was refused. So it ends when `list_steps` runs out of ways
  /// and throws.
  void run(const Events& events, std::string_view output,
           const std::function<void(StepList&)>& list_steps);

  /// Has `list_steps` build what it would for a call on an idle queue, and enqueues nothing.
  void rehearse(const std::function<void(StepList&)>& list_steps);

 private:
  class Attempt;

  const Kernel& kernel(const Program& program, const char* name, const Proof& proof);
  Kernel build(const Program& program, const char* name, const Proof& proof);

  Runtime& runtime_;
  // These are guarded by the runtime's mutex. Entries stay as they are made.
  std::map<ProgramSource, std::map<std::string_view, std::variant<Kernel, Error>>> kernels_;
  UploadBuffer upload_buffer_;
};

}  // namespace clgemm::runtime
