// Runs the tiles of a call on one device. While one is computed, the operands of the next are on
// their way up and the last is on its way down.
#pragma once

#include "host/device/block_cache.hpp"
#include "host/device/staging.hpp"
#include "host/device/tiling.hpp"

#include <clgemm/clgemm.hpp>

namespace clgemm::host::device {

class Pipeline {
 public:
  /// It takes at most `memory` bytes of the device's.
  Pipeline(const cl::Device& device, Index memory, int cores);

  Tiling cut(const Call& call) const;

  /// How many it has built or loaded.
  std::uint64_t programs() const;

  /// `done` counts the tiles that are in the caller's memory. If this throws, the others are
  /// untouched, and the pipeline is of no further use.
  void run(const Tiling& tiling, std::size_t& done);

 private:
  /// Brings the block to the device if it is not there, and adds what to wait for.
  Slot& fetch(const Block& block, bool is_read, std::vector<cl::Event>& waits);
  void enqueue(const Call& step);

  Index block_bytes_, capacity_;
  cl::Context context_;
  cl::CommandQueue queue_;
  Handle handle_;
  BlockCache cache_;
  PendingCommands pending_;
  Staging staging_;
};

}  // namespace clgemm::host::device
