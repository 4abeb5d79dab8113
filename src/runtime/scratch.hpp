// Temporary device memory for the calls on one queue. Not thread-safe: the queue's lock guards it.
#pragma once

#include "core/device_facts.hpp"
#include "runtime/opencl.hpp"

#include <list>

namespace clgemm::runtime {

class ScratchPool {
 public:
  struct Block {
    cl::Buffer buffer;
    Index bytes;
    /// On an out-of-order queue, the taker sets this. On another, a block never counts as busy: the
    /// next call comes after, and OpenCL frees a buffer only once its commands have finished.
    cl::Event last_use;
  };

  ScratchPool(cl::Context context, const DeviceFacts& device);

  /// Throws Status::out_of_resources if the busy blocks leave no room within the limit.
  void check_room(Index bytes) const;

  /// A block of at least `bytes` that a call may use without waiting for an unrelated one. Throws
  /// as check_room() does.
  Block& take(Index bytes);

  /// Lets go of the blocks that nothing uses.
  void release_idle();

  void set_limit(std::uint64_t bytes);
  Index limit() const { return limit_; }
  Index held() const;

 private:
  cl::Context context_;
  Index ceiling_, limit_;
  std::list<Block> blocks_;
};

}  // namespace clgemm::runtime
