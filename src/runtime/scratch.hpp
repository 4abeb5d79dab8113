// Temporary device memory for the calls on one queue. Not thread-safe: the queue's lock guards it.
#pragma once

#include "core/device_facts.hpp"
#include "runtime/counters.hpp"
#include "runtime/opencl.hpp"

#include <list>
#include <span>
#include <vector>

namespace clgemm::runtime {

/// The limit that a pool starts with. It can only be lowered.
Index most_scratch(const DeviceFacts& device);

cl::Buffer make_scratch(const cl::Context& context, const DeviceFacts& device, Index bytes);

/// Its counters lie at the end, where other uses seldom reach.
struct Scratch {
  cl::Buffer buffer;
  Index bytes = 0;
  /// The command that has filled them with zeros. Null if other steps have reached them since.
  cl::Event counters_filled = {};

  Index counters() const { return round_down(bytes - counter_bytes, counter_alignment); }
};

/// Calls take turns on a block. On an in-order queue that costs nothing, and there is one. On
/// another a call waits for the block's last user, unless that one waits for events that it does
/// not: behind any of those may be a user event that is set only once this call has finished. It
/// then gets another block.
class ScratchPool {
 public:
  struct Block : Scratch {
    /// On an out-of-order queue, the taker waits for this unless it is null, and then sets it.
    cl::Event last_use;
    /// Once these are complete, that use finishes by itself.
    std::vector<cl::Event> awaited;
  };
  /// The events after which a call starts.
  using After = std::span<const cl_event>;

  /// `device` must outlive the pool.
  ScratchPool(cl::Context context, const DeviceFacts& device, bool out_of_order);

  /// The most that a call can take: the limit, less what is held behind events not its own.
  Index room(After after);

  /// A block of at least so many bytes, for which room() has just answered.
  Block& take(Index bytes, After after);

  /// Lets go of the blocks that nothing uses.
  void release_idle();

  void set_limit(std::uint64_t bytes);
  Index limit() const { return limit_; }
  Index held() const;

 private:
  using Blocks = std::list<Block>;
  /// A block that has been let go of. It counts against the limit until its last use has finished.
  struct Retired {
    Index bytes;
    cl::Event last_use;
  };

  Blocks::iterator add_block(Index bytes);
  void forget_finished();

  cl::Context context_;
  const DeviceFacts& device_;
  bool calls_overtake_;
  Index ceiling_, limit_;
  Blocks blocks_;  ///< In the order of their last uses.
  std::list<Retired> retired_;
  Index retired_bytes_ = 0;
};

}  // namespace clgemm::runtime
