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

ScratchPool::ScratchPool(cl::Context context, const DeviceFacts& device, bool out_of_order)
    : context_(std::move(context)),
      out_of_order_(out_of_order),
      ceiling_(std::min({device.global_memory / 16, Index{1} << 30, device.max_allocation})),
      limit_(ceiling_) {}

ScratchPool::Block& ScratchPool::take(Index bytes) {
  for (Block& block : blocks_) {
    if (block.bytes >= bytes && (!out_of_order_ || is_idle(block))) return block;
  }
  release_idle();
  const Index room = limit_ - held();
  if (bytes > room) {
    throw Error(Status::out_of_resources,
                formatted("{} bytes of scratch are needed, and {} of the limit of {} are in use",
                          bytes, held(), limit_));
  }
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
