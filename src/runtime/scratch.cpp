#include "runtime/scratch.hpp"

#include "platform/memory.hpp"
#include "runtime/buffer.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace clgemm::runtime {
namespace {

/// Each call looks at all the blocks, so with more calls in flight than this, the oldest retire.
constexpr std::size_t most_blocks = 32;

bool is_awaited(const ScratchPool::Block& block, std::span<const cl_event> after) {
  return block.last_use() != nullptr && std::ranges::count(after, block.last_use()) > 0;
}

/// Errors, which are negative, end a command too.
bool is_idle(const ScratchPool::Block& block) {
  return block.last_use() == nullptr ||
         block.last_use.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE;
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
      out_of_order_(out_of_order),
      ceiling_(most_scratch(device)),
      limit_(ceiling_) {}

Index ScratchPool::room(std::span<const cl_event> after) {
  if (!out_of_order_) return limit_;
  forget_finished();
  Index busy = retired_bytes_, awaited = 0;
  for (const Block& block : blocks_) {
    busy += is_idle(block) ? 0 : block.bytes;
    if (is_awaited(block, after)) awaited = std::max(awaited, block.bytes);
  }
  return std::max(limit_ - busy, awaited);
}

ScratchPool::Block& ScratchPool::take(Index bytes, std::span<const cl_event> after) {
  Block* best = nullptr;
  for (Block& block : blocks_) {
    if (block.bytes >= bytes && (best == nullptr || block.bytes < best->bytes) &&
        (is_awaited(block, after) || is_idle(block)))
      best = &block;
  }
  return best != nullptr ? *best : add_block(bytes);
}

ScratchPool::Block& ScratchPool::add_block(Index bytes) {
  release_idle();
  if (blocks_.size() >= most_blocks) retire(blocks_.front());
  // Rounded up, so that a run of growing problems allocates only a few times.
  const Index ample = static_cast<Index>(std::bit_ceil<std::uint64_t>(bytes)) + counter_bytes;
  const Index size = std::min(limit_ - held(), ample);
  blocks_.push_back({{make_scratch(context_, device_, size), size}, {}});
  return blocks_.back();
}

void ScratchPool::release_idle() {
  blocks_.remove_if(is_idle);
  forget_finished();
}

void ScratchPool::retire(Block& block) {
  retired_.push_back({{{}, block.bytes}, std::move(block.last_use)});
  retired_bytes_ += block.bytes;
  blocks_.remove_if([&](const Block& known) { return &known == &block; });
}

/// Stops at the first that is busy, and sends it to the back, lest it hide the others for long.
void ScratchPool::forget_finished() {
  for (; !retired_.empty() && is_idle(retired_.front()); retired_.pop_front())
    retired_bytes_ -= retired_.front().bytes;
  if (retired_.empty()) return;
  retired_.push_back(std::move(retired_.front()));
  retired_.pop_front();
}

void ScratchPool::set_limit(std::uint64_t bytes) {
  limit_ = static_cast<Index>(std::min<std::uint64_t>(bytes, ceiling_));
  // OpenCL frees a buffer once the commands that use it have finished.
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
