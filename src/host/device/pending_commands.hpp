// The commands of a call that are not known to have succeeded. After one has failed, a runtime may
// run those that depend on it all the same, or never end them, so no wait trusts its own event
// alone.
#pragma once

#include <CL/opencl.hpp>

namespace clgemm::host::device {

class PendingCommands {
 public:
  void add(const cl::Event& event) { open_.push_back(event); }

  /// Throws if any command has failed, before or meanwhile.
  void wait_for(const cl::Event& event) {
    audit();
    event.wait();
    audit();
  }

  static bool has_ended(const cl::Event& event) { return state_of(event) <= CL_COMPLETE; }

 private:
  static cl_int state_of(const cl::Event& event) {
    return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  }

  void audit() {
    std::erase_if(open_, [](const cl::Event& event) {
      const cl_int state = state_of(event);
      if (state < 0) throw cl::Error(state, "a command");
      return state == CL_COMPLETE;
    });
  }

  std::vector<cl::Event> open_;
};

}  // namespace clgemm::host::device
