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
    bool lent = false;
  };

  ScratchPool(cl::Context context, const DeviceFacts& device);

  /// Throws Status::out_of_resources if the busy blocks leave no room within the limit.
  void check_room(Index bytes) const;

  /// A block of at least `bytes` that a call may use without waiting for an unrelated one. Throws
  /// as check_room() does.
  Block& take(Index bytes);

  /// A block for a call of several steps, which is busy until it is taken back. Null if there is no
  /// room. A loan has at most half of the limit, so that the steps can take some too.
  cl::Buffer lend(Index bytes);
  void take_back(const cl::Buffer& buffer, cl_event last_use);
  Index loan_limit() const { return limit_ / 2; }

  /// Lets go of the blocks that nothing uses.
  void release_idle();

  void set_limit(std::uint64_t bytes);
  Index limit() const { return limit_; }
  Index held() const;

 private:
  Index room() const;
  Block& take(Index bytes, Index most);

  cl::Context context_;
  Index ceiling_, limit_;
  std::list<Block> blocks_;
};

}  // namespace clgemm::runtime
