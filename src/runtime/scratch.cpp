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

/// Each call looks at all the blocks, so with this many it would rather wait than add another.
constexpr std::size_t most_blocks = 32;

cl_int status_of(const cl::Event& event) {
  return event() == nullptr ? CL_COMPLETE : event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
}

/// One that has failed never is, so that its failure does not spread to other calls.
bool is_complete(const cl::Event& event) { return status_of(event) == CL_COMPLETE; }

bool is_among(const cl::Event& event, After after) {
  return std::ranges::count(after, event()) > 0;
}

/// Whether waiting for a block's last use would have a call wait for one of these as well.
bool adds_any(const std::vector<cl::Event>& events, const Block& block, After after) {
  return !is_among(block.last_use, after) &&
         std::ranges::any_of(events, [&](const cl::Event& event) {
           return !is_among(event, after) && !is_complete(event);
         });
}

bool is_gated(const Block& block, After after) { return adds_any(block.gates, block, after); }

bool is_held_up(const Block& block, After after) {
  return is_gated(block, after) || adds_any(block.commands, block, after);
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
  // A use that failed may have left the counters unfilled, or the use before it still running.
  blocks_.remove_if([](const Block& block) { return status_of(block.last_use) < CL_COMPLETE; });
  Index room = limit_;
  for (const Block& block : blocks_) room -= is_gated(block, after) ? block.bytes : 0;
  return room;
}

Block& ScratchPool::take(Index bytes, After after) {
  std::vector<cl::Event> gates, commands;
  for (cl_event awaited : calls_overtake_ ? after : After{}) {
    const cl::Event event(awaited, true);
    if (is_complete(event)) continue;
    (event.getInfo<CL_EVENT_COMMAND_TYPE>() == CL_COMMAND_USER ? gates : commands).push_back(event);
  }

  const auto block = choose(bytes, after, gates.empty() && commands.empty());
  blocks_.splice(blocks_.end(), blocks_, block);
  // The new use waits for all that the last one does, whose own event stands for its commands.
  std::erase_if(commands, [&](const cl::Event& event) { return event() == block->last_use(); });
  if (!std::ranges::all_of(block->commands, [&](const cl::Event& event) {
        return is_among(event, after) || is_complete(event);
      }))
    commands.push_back(block->last_use);
  for (const cl::Event& gate : block->gates)
    if (!is_among(gate, after) && !is_complete(gate)) gates.push_back(gate);
  block->gates = std::move(gates);
  block->commands = std::move(commands);
  return *block;
}

/// A command may wait for a user event unseen, so a call gets behind another's commands only when
/// no block can be added. One that is ready to run may add more than those that would wait anyway.
ScratchPool::Blocks::iterator ScratchPool::choose(Index bytes, After after, bool is_ready) {
  auto behind_commands = blocks_.end();
  Index room = limit_;
  for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
    if (!is_held_up(*block, after)) {
      if (block->bytes >= bytes) return block;
      continue;
    }
    room -= block->bytes;
    if (behind_commands == blocks_.end() && block->bytes >= bytes && !is_gated(*block, after))
      behind_commands = block;
  }
  const bool can_add = bytes <= room && blocks_.size() < (is_ready ? 2 : 1) * most_blocks;
  if (!can_add && behind_commands != blocks_.end()) return behind_commands;

  // These are outgrown. OpenCL frees a buffer once the commands that use it have finished.
  blocks_.remove_if([&](const Block& block) {
    return block.bytes < bytes && !(bytes <= room ? is_held_up : is_gated)(block, after);
  });
  return add_block(bytes);
}

ScratchPool::Blocks::iterator ScratchPool::add_block(Index bytes) {
  // Rounded up, so that a run of growing problems allocates only a few times.
  const Index ample = static_cast<Index>(std::bit_ceil<std::uint64_t>(bytes)) + counter_bytes;
  const Index size = std::min(limit_ - held(), ample);
  return blocks_.insert(blocks_.end(), Block{{make_scratch(context_, device_, size), size}});
}

void ScratchPool::release_idle() {
  blocks_.remove_if([](const Block& block) { return status_of(block.last_use) <= CL_COMPLETE; });
}

void ScratchPool::set_limit(std::uint64_t bytes) {
  limit_ = static_cast<Index>(std::min<std::uint64_t>(bytes, ceiling_));
  if (held() > limit_) blocks_.clear();
}

Index ScratchPool::held() const {
  Index total = 0;
  for (const Block& block : blocks_) total += block.bytes;
  return total;
}

}  // namespace clgemm::runtime
