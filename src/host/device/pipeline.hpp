// Runs the tiles of a call on one device. While one is computed, the operands of the next are on
// their way up and the last is on its way down.
#pragma once

#include "host/device/block_cache.hpp"
#include "host/device/staging.hpp"
#include "host/device/tiling.hpp"

#include <clgemm/clgemm.hpp>

#include <span>

namespace clgemm::host::device {

class Pipeline {
 public:
  /// `handle` is that of `queue`, which runs in order. Blocks take at most `memory` bytes of the
  /// device's.
  Pipeline(const cl::CommandQueue& queue, const Handle& handle, Index memory, int cores);

  Tiling cut(const Call& call) const;

  /// `done` counts the tiles that are in the caller's memory. If this throws, the others are
  /// untouched, and the pipeline is of no further use.
  void run(const Tiling& tiling, std::size_t& done, F32Math math = {});

  /// Whole arrays, for calls that cannot be cut. The buffer holds them rounded up to 16 bytes.
  /// Both return when the bytes have arrived.
  void upload(std::span<std::byte> memory, const cl::Buffer& target);
  void download(const cl::Buffer& source, const cl::Event& after, std::span<std::byte> memory);

 private:
  /// Brings the block to the device if it is not there, and adds what to wait for.
  Slot& fetch(const Block& block, bool is_read, std::vector<cl::Event>& waits);
  void enqueue(const Call& step, F32Math math);

  Index block_bytes_, capacity_;
  cl::Context context_;
  cl::CommandQueue queue_;
  const Handle& handle_;
  BlockCache cache_;
  PendingCommands pending_;
  Staging staging_;
};

}  // namespace clgemm::host::device
