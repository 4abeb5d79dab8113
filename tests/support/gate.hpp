// Holding commands back, and watching for what a driver does in its own time.
#pragma once

#include "support/rig.hpp"

#include <thread>

namespace clgemm::test {

inline cl_command_queue_properties any_order() {
  return has_out_of_order_queues() ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
}

/// NVIDIA's driver runs an out-of-order queue in order.
inline bool lets_calls_overtake(const cl::Device& device) {
  return has_out_of_order_queues() && !contains(device.getInfo<CL_DEVICE_VENDOR>(), "NVIDIA");
}

inline bool is_pending(const cl::Event& event) {
  return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE;
}

/// Some runtimes let go of their own references on another thread, a moment after an event.
template <class Condition>
bool eventually(Condition holds) {
  for (int tries = 0; tries < 15000 && !holds(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return holds();
}

/// Holds commands back until it is opened, or at the latest destroyed.
class Gate {
 public:
  explicit Gate(const Rig& rig) : queue_(rig.queue), event_(rig.context) {}
  Gate(const Gate&) = delete;
  ~Gate() {
    if (!opened_) clSetUserEventStatus(event_(), CL_COMPLETE);
    clFinish(queue_());
  }

  std::vector<cl::Event> events() const { return {event_}; }

  /// `done` must be waiting still, and then come.
  void open_for(const cl::Event& done) {
    queue_.flush();
    CHECK(is_pending(done));
    opened_ = true;
    event_.setStatus(CL_COMPLETE);
    done.wait();
  }

  void fail() {
    opened_ = true;
    event_.setStatus(CL_OUT_OF_RESOURCES);
  }

 private:
  cl::CommandQueue queue_;
  cl::UserEvent event_;
  bool opened_ = false;
};

}  // namespace clgemm::test
