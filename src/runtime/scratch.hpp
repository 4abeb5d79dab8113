// Temporary device memory for the calls on one queue. Not thread-safe: the queue's lock guards it.
#pragma once

#include "core/device_facts.hpp"
#include "runtime/opencl.hpp"

#include <deque>
#include <list>
#include <optional>
#include <span>

namespace clgemm::runtime {

cl::Buffer make_scratch(const cl::Context& context, const DeviceFacts& device, Index bytes);

class ScratchPool {
 public:
  struct Block {
    cl::Buffer buffer;
    Index bytes;
    /// On an out-of-order queue, the taker sets this. On another, a block never counts as busy: the
    /// next call comes after, and OpenCL frees a buffer only once its commands have finished.
    cl::Event last_use;
    /// While it is lent: the bytes before the loan, which the borrower's own steps may take.
    std::optional<Index> head = {};
  };

  /// Null if there was no room.
  struct Loan {
    cl::Buffer buffer;
    Index offset = 0;  ///< In bytes.
  };

  /// `device` must outlive the pool.
  ScratchPool(cl::Context context, const DeviceFacts& device, bool out_of_order);

  /// Throws Status::out_of_resources if the busy blocks leave no room within the limit.
  void check_room(Index bytes);

  /// A block whose first `bytes` a call may use without waiting for an unrelated one. Throws as
  /// check_room() does. While there is a loan, only its borrower may call this.
  Block& take(Index bytes);

  /// Memory for a call of several steps, until it is taken back. With `at_end`, it leaves the head
  /// of its block to the steps, so that an in-order queue never needs a second block. The call
  /// starts after the events `after`.
  Loan lend(Index bytes, bool at_end, std::span<const cl_event> after);
  void take_back(const Loan& loan, cl_event last_use) noexcept;
  /// Half of the limit, so that the steps can take some too.
  Index loan_limit() const { return limit_ / 2; }
  /// What the steps can take beside a loan of so many bytes.
  Index limit_beside(Index loaned) const;

  /// Lets go of the blocks that nothing uses.
  void release_idle();
  /// Lets go of a block. It counts against the limit until its last use has finished.
  void retire(Block& block);

  void set_limit(std::uint64_t bytes);
  Index limit() const { return limit_; }
  Index held() const;

 private:
  Index room();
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
