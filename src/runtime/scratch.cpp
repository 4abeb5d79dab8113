#include "runtime/scratch.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <bit>

namespace clgemm::runtime {
namespace {

/// Errors, which are negative, end a command too.
bool is_idle(const ScratchPool::Block& block) {
  return block.last_use() == nullptr ||
         block.last_use.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE;
}

}  // namespace

ScratchPool::ScratchPool(cl::Context context, const DeviceFacts& device)
    : context_(std::move(context)),
      ceiling_(std::min({device.global_memory / 16, Index{1} << 30, device.max_allocation})),
      limit_(ceiling_) {}

void ScratchPool::check_room(Index bytes) const {
  Index busy = 0;
  for (const Block& block : blocks_) busy += is_idle(block) ? 0 : block.bytes;
  if (bytes > limit_ - busy) {
    throw Error(Status::out_of_resources,
                formatted("{} bytes of scratch are needed, and {} of the limit of {} are in use",
                          bytes, busy, limit_));
  }
}

ScratchPool::Block& ScratchPool::take(Index bytes) {
  Block* best = nullptr;
  for (Block& block : blocks_) {
    if (block.bytes >= bytes && (best == nullptr || block.bytes < best->bytes) && is_idle(block))
      best = &block;
  }
  if (best != nullptr) return *best;
  check_room(bytes);
  release_idle();
  const Index room = limit_ - held();
  // Rounded up, so that a run of growing problems allocates only a few times.
  const Index size = std::min(room, static_cast<Index>(std::bit_ceil<std::uint64_t>(bytes)));
  blocks_.push_back({cl::Buffer(context_, CL_MEM_READ_WRITE, size), size, {}});
  return blocks_.back();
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
