#include "runtime/scratch.hpp"

#include "platform/memory.hpp"
#include "runtime/buffer.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace clgemm::runtime {
namespace {

using Block = ScratchPool::Block;
using After = ScratchPool::After;

/// Each call looks at all the blocks, so with more than this, the oldest retire.
constexpr std::size_t most_blocks = 32;

cl_int status_of(const cl::Event& event) {
  return event() == nullptr ? CL_COMPLETE : event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
}

/// One that has failed never is, so that its failure does not spread to other calls.
bool is_complete(const cl::Event& event) { return status_of(event) == CL_COMPLETE; }

bool is_pending(const cl::Event& event) { return status_of(event) > CL_COMPLETE; }

bool is_among(const cl::Event& event, After after) {
  return std::ranges::count(after, event()) > 0;
}

bool awaits_more_than(const Block& block, After after) {
  return std::ranges::any_of(block.awaited, [&](const cl::Event& event) {
    return !is_among(event, after) && !is_complete(event);
  });
}

/// Whether a turn on the block would have a call wait for events beyond its own.
bool is_held_up(const Block& block, After after) {
  return !is_among(block.last_use, after) && awaits_more_than(block, after);
}

}  // namespace

Index most_scratch(const DeviceFacts& device) {
  return std::min({device.global_memory / 16, Index{1} << 30, device.max_allocation});
}

cl::Buffer make_scratch(const cl::Context& context, const DeviceFacts& device, Index bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  const bool is_on_cpu = device.kind == DeviceKind::cpu;
  if (is_on_cpu) {
    constexpr std::size_t for_the_launch = 64 << 20;  // PoCL may still have code to generate.
    if (!platform::has_spare_memory(size + for_the_launch))
      throw cl::Error(CL_OUT_OF_HOST_MEMORY, "allocating scratch");
  }
  if (!device.is_oclgrind()) return make_buffer(context, is_on_cpu, size);
  // Oclgrind 21.10 loses track of what kernels store in a buffer that the host never wrote, and
  // then calls it uninitialised. With NaN there, a read that does come too early still shows.
  std::vector<unsigned char> nans(size, 0xff);
  return {context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, nans.data()};
}

ScratchPool::ScratchPool(cl::Context context, const DeviceFacts& device, bool out_of_order)
    : context_(std::move(context)),
      device_(device),
      // NVIDIA's driver lets no call overtake one that waits, so there no turn delays a call.
      calls_overtake_(out_of_order && device.sm_version == 0),
      ceiling_(most_scratch(device)),
      limit_(ceiling_) {}

Index ScratchPool::room(After after) {
  // A use that failed may have left the use before it still running.
  blocks_.remove_if([](const Block& block) { return status_of(block.last_use) < CL_COMPLETE; });
  forget_finished();
  Index room = limit_ - retired_bytes_;
  for (const Block& block : blocks_) room -= is_held_up(block, after) ? block.bytes : 0;
  return room;
}

Block& ScratchPool::take(Index bytes, After after) {
  auto block = std::ranges::find_if(
      blocks_, [&](const Block& one) { return one.bytes >= bytes && !is_held_up(one, after); });
  if (block == blocks_.end()) {
    // These are outgrown. OpenCL frees a buffer once the commands that use it have finished.
    blocks_.remove_if([&](const Block& one) { return !is_held_up(one, after); });
    block = add_block(bytes);
  }
  blocks_.splice(blocks_.end(), blocks_, block);

  std::vector<cl::Event> awaited;
  for (cl_event handle : calls_overtake_ ? after : After{}) {
    cl::Event event(handle, true);
    // The last use counts only for what it is waiting for itself.
    if (handle == block->last_use() ? awaits_more_than(*block, after) : !is_complete(event))
      awaited.push_back(std::move(event));
  }
  block->awaited = std::move(awaited);
  return *block;
}

ScratchPool::Blocks::iterator ScratchPool::add_block(Index bytes) {
  if (blocks_.size() >= most_blocks) {
    retired_.push_back({blocks_.front().bytes, blocks_.front().last_use});
    retired_bytes_ += blocks_.front().bytes;
    blocks_.pop_front();
  }
  // Rounded up, so that a run of growing problems allocates only a few times.
  const Index ample = static_cast<Index>(std::bit_ceil<std::uint64_t>(bytes)) + counter_bytes;
  const Index size = std::min(limit_ - held(), ample);
  return blocks_.insert(blocks_.end(), Block{{make_scratch(context_, device_, size), size}});
}

/// Stops at the first that is busy, and sends it to the back, lest it hide the others for long.
void ScratchPool::forget_finished() {
  for (; !retired_.empty() && !is_pending(retired_.front().last_use); retired_.pop_front())
    retired_bytes_ -= retired_.front().bytes;
  if (!retired_.empty()) retired_.splice(retired_.end(), retired_, retired_.begin());
}

void ScratchPool::release_idle() {
  blocks_.remove_if([](const Block& block) { return !is_pending(block.last_use); });
  forget_finished();
}

void ScratchPool::set_limit(std::uint64_t bytes) {
  limit_ = static_cast<Index>(std::min<std::uint64_t>(bytes, ceiling_));
  if (held() <= limit_) return;
  blocks_.clear();
  retired_.clear();
  retired_bytes_ = 0;
}

Index ScratchPool::held() const {
  Index total = retired_bytes_;
  for (const Block& block : blocks_) total += block.bytes;
  return total;
}

}  // namespace clgemm::runtime
