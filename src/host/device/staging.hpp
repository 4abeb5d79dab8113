// The way between the caller's memory and the device's. Drivers copy from ordinary memory on one
// thread and make the caller wait, so blocks pass through pinned memory, which all cores fill.
#pragma once

#include "host/call.hpp"
#include "host/device/pending_commands.hpp"
#include "platform/parallel.hpp"

#include <deque>

namespace clgemm::host::device {

/// The leading dimension of a block away from home: its columns start on 16 bytes.
Index packed_ld(const Block& block);

/// Host memory that the device reaches directly.
class StagingBuffer {
 public:
  StagingBuffer(const cl::CommandQueue& queue, Index bytes);
  StagingBuffer(const StagingBuffer&) = delete;
  ~StagingBuffer();

  /// Room for a block like this one.
  Block place_for(const Block& block) const;

  cl::Event transfer;  ///< The latest, if any.

 private:
  cl::CommandQueue queue_;
  cl::Buffer buffer_;
  void* data_;
};

/// Transfers each way have a queue of their own, and so run beside each other and the kernels.
class Staging {
 public:
  /// Of the stages for each way.
  static constexpr std::size_t depth = 3;

  Staging(const cl::Context& context, Index block_bytes, int cores, PendingCommands& pending);

  /// The caller's memory has been read when this returns. The device's is written after `after`.
  cl::Event upload(const Block& block, const cl::Buffer& target, const cl::Event& after,
                   Index offset = 0);

  /// Starts to fetch a result. No more than `depth` may be on their way.
  void download(const Block& block, const cl::Buffer& source, const cl::Event& after,
                Index offset = 0);
  std::size_t on_their_way() const { return arrivals_.size(); }
  bool has_arrived() const;
  /// Waits for the oldest result, and writes all of it to the caller's memory, or throws and writes
  /// none.
  Block deliver();

 private:
  struct Ring {
    cl::CommandQueue queue;
    std::deque<StagingBuffer> stages = {};
    std::size_t turn = 0;
  };
  struct Arrival {
    Block block;
    const StagingBuffer* stage;
  };

  StagingBuffer& next_stage(Ring& ring) const;
  void copy(const Block& from, const Block& to);

  Index block_bytes_;
  PendingCommands& pending_;
  platform::Team team_;
  Ring up_, down_;
  std::deque<Arrival> arrivals_;
};

}  // namespace clgemm::host::device
