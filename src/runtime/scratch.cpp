#include "runtime/scratch.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <bit>

namespace clgemm::runtime {
namespace {

/// Errors, which are negative, end a command too.
bool is_idle(const ScratchPool::Block& block) {
  if (block.lent) return false;
  return block.last_use() == nullptr ||
         block.last_use.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE;
}

}  // namespace

ScratchPool::ScratchPool(cl::Context context, const DeviceFacts& device)
    : context_(std::move(context)),
      ceiling_(std::min({device.global_memory / 16, Index{1} << 30, device.max_allocation})),
      limit_(ceiling_) {}

Index ScratchPool::room() const {
  Index busy = 0;
  for (const Block& block : blocks_) busy += is_idle(block) ? 0 : block.bytes;
  return limit_ - busy;
}

void ScratchPool::check_room(Index bytes) const {
  if (const Index left = room(); bytes > left) {
    throw Error(Status::out_of_resources,
                formatted("{} bytes of scratch are needed, and {} of the limit of {} are in use",
                          bytes, limit_ - left, limit_));
  }
}

ScratchPool::Block& ScratchPool::take(Index bytes) { return take(bytes, limit_); }

ScratchPool::Block& ScratchPool::take(Index bytes, Index most) {
  Block* best = nullptr;
  for (Block& block : blocks_) {
    if (block.bytes >= bytes && block.bytes <= most &&
        (best == nullptr || block.bytes < best->bytes) && is_idle(block))
      best = &block;
  }
  if (best != nullptr) return *best;
  check_room(bytes);
  release_idle();
  // Rounded up, so that a run of growing problems allocates only a few times.
  const Index size =
      std::min({most, limit_ - held(), static_cast<Index>(std::bit_ceil<std::uint64_t>(bytes))});
  blocks_.push_back({cl::Buffer(context_, CL_MEM_READ_WRITE, size), size, {}});
  return blocks_.back();
}

cl::Buffer ScratchPool::lend(Index bytes) try {
  if (bytes > std::min(loan_limit(), room())) return {};
  Block& block = take(bytes, loan_limit());
  block.lent = true;
  return block.buffer;
} catch (const cl::Error& cause) {
  if (to_error(cause).status() != Status::out_of_resources) throw;
  return {};
}

void ScratchPool::take_back(const cl::Buffer& buffer, cl_event last_use) {
  for (Block& block : blocks_) {
    if (block.buffer() != buffer()) continue;
    block.lent = false;
    block.last_use = cl::Event(last_use, true);
  }
}

void ScratchPool::release_idle() { blocks_.remove_if(is_idle); }

void ScratchPool::set_limit(std::uint64_t bytes) {
  limit_ = static_cast<Index>(std::min<std::uint64_t>(bytes, ceiling_));
  // OpenCL frees a buffer once the commands that use it have finished.
  if (held() > limit_) blocks_.clear();
}

Index ScratchPool::held() const {
  Index total = 0;
  for (const Block& block : blocks_) total += block.bytes;
  return total;
}

}  // namespace clgemm::runtime
