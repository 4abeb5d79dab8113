// A call of any routine that can be repeated, and judged quickly, on any handle of its context.
#pragma once

#include "exercise/exercise.hpp"
#include "support/rig.hpp"

namespace clgemm::test {

/// The copies, the products of the spans, and their sum. The name allows just this one plan.
inline constexpr auto* three_launches =
    "tiled:tile_m=16,tile_n=16,tile_k=8,item_m=4,item_n=4,teams=1,split_k=2,repack_a=1,repack_b=1";

inline constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

class Job {
 public:
  /// These run the call on the rig and hold it to the reference. They alone assert anything. Its
  /// results are whole numbers, so every plan must give the same bytes from then on.
  Job(const Rig& rig, const Spec& spec);
  Job(const Rig& rig, const exercise::Spec& spec);

  /// Puts back what the output held at first.
  cl::Event restore(const cl::CommandQueue& queue) const;
  /// Only the events of `options` count.
  void enqueue(const Handle& handle, const BlasOptions& options = {}) const {
    enqueue_(handle, options);
  }

  /// These two do not wait for an out-of-order queue.
  bool is_right(const cl::CommandQueue& queue) const { return holds(queue, right_); }
  bool is_untouched(const cl::CommandQueue& queue) const { return holds(queue, initial_); }

  /// All of the above: whether it came out right.
  bool run(const Handle& handle, const cl::CommandQueue& queue) const;

  /// Whether it asks after its events until they come, and never blocks in the driver.
  bool polls = false;

 private:
  void wait_for(const cl::Event& event, const cl::CommandQueue& queue) const;
  bool holds(const cl::CommandQueue& queue, const Bytes& wanted) const;

  std::function<void(const Handle&, const BlasOptions&)> enqueue_;
  cl::Buffer output_;
  Bytes initial_, right_;
};

/// The bytes that the process has allocated and not freed.
Index heap_in_use();

}  // namespace clgemm::test
