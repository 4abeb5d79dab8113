// Temporary device memory for the calls on one queue. Not thread-safe: the queue's lock guards it.
#pragma once

#include "core/device_facts.hpp"
#include "runtime/counters.hpp"
#include "runtime/opencl.hpp"

#include <deque>
#include <list>
#include <span>

namespace clgemm::runtime {

/// The limit that a pool starts with. It can only be lowered.
Index most_scratch(const DeviceFacts& device);

cl::Buffer make_scratch(const cl::Context& context, const DeviceFacts& device, Index bytes);

/// Its counters lie at the end, where other uses seldom reach.
struct Scratch {
  cl::Buffer buffer;
  Index bytes = 0;
  bool counters_are_zero = false;  ///< Once the steps that are in the queue have run.

  Index counters() const { return round_down(bytes - counter_bytes, counter_alignment); }
};

class ScratchPool {
 public:
  struct Block : Scratch {
    /// On an out-of-order queue, the taker sets this. On another, a block never counts as busy: the
    /// next call comes after, and OpenCL frees a buffer only once its commands have finished.
    cl::Event last_use;
  };

  /// `device` must outlive the pool.
  ScratchPool(cl::Context context, const DeviceFacts& device, bool out_of_order);

  /// The most that a call can take within the limit, without waiting for an unrelated one. It
  /// starts after the events `after`, and so may take a block from the call that one of them ends.
  Index room(std::span<const cl_event> after);

  /// A block of at least so many bytes, for which there must be room.
  Block& take(Index bytes, std::span<const cl_event> after);

  /// Lets go of the blocks that nothing uses.
  void release_idle();
  /// Lets go of a block. It counts against the limit until its last use has finished.
  void retire(Block& block);

  void set_limit(std::uint64_t bytes);
  Index limit() const { return limit_; }
  Index held() const;

 private:
  void forget_finished();
  Block& add_block(Index bytes);

  cl::Context context_;
  const DeviceFacts& device_;
  bool out_of_order_;
  Index ceiling_, limit_;
  std::list<Block> blocks_;
  std::deque<Block> retired_;  ///< Without their buffers.
  Index retired_bytes_ = 0;
};

}  // namespace clgemm::runtime
