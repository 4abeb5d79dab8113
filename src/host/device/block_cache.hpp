// The blocks of the present call that are on the device, each in a buffer of one size.
#pragma once

#include "host/call.hpp"

#include <CL/opencl.hpp>

#include <list>

namespace clgemm::host::device {

struct Slot {
  cl::Buffer buffer;
  Block block = {};
  cl::Event last_use = {};  ///< By a kernel, if any.
  bool held = false;        ///< It has a result that the caller's memory does not have yet.
};

class BlockCache {
 public:
  BlockCache(cl::Context context, Index block_bytes, Index capacity);

  /// Null if the block is not there.
  Slot* find(const Block& block);
  /// A free slot, or a new one, or the one that has been idle longest. Its buffer is yet to be
  /// filled.
  Slot& add(const Block& block);
  /// Forgets all blocks, since the caller may now change them, and frees all but `kept` buffers.
  void clear(Index kept);

 private:
  cl::Context context_;
  bool for_cpu_;
  Index block_bytes_, capacity_;
  std::list<Slot> used_;  ///< The latest use comes first.
  std::list<Slot> free_;
};

}  // namespace clgemm::host::device
