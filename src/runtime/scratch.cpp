#include "runtime/scratch.hpp"

#include "core/text.hpp"
#include "platform/memory.hpp"
#include "runtime/buffer.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace clgemm::runtime {
namespace {

constexpr Index loan_alignment = 128;
/// Each call looks at all the blocks, so with more calls in flight than this, the oldest retire.
constexpr std::size_t most_blocks = 32;

bool is_lent(const ScratchPool::Block& block) { return block.head.has_value(); }

/// Where a loan starts that lies at the end of so many bytes.
Index head_of(Index bytes, Index loaned) {
  return std::max<Index>(bytes - loaned, 0) / loan_alignment * loan_alignment;
}

/// Errors, which are negative, end a command too.
bool is_idle(const ScratchPool::Block& block) {
  if (is_lent(block)) return false;
  return block.last_use() == nullptr ||
         block.last_use.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE;
}

}  // namespace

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
      ceiling_(std::min({device.global_memory / 16, Index{1} << 30, device.max_allocation})),
      limit_(ceiling_) {}

Index ScratchPool::room() {
  if (!out_of_order_) return limit_;
  forget_finished();
  Index busy = retired_bytes_, head = 0;
  for (const Block& block : blocks_) {
    busy += is_idle(block) ? 0 : block.bytes;
    head += block.head.value_or(0);
  }
  return std::max(limit_ - busy, head);
}

void ScratchPool::check_room(Index bytes) {
  if (const Index left = room(); bytes > left) {
    throw Error(Status::out_of_resources,
                formatted("{} bytes of scratch are needed, and {} of the limit of {} are in use",
                          bytes, limit_ - left, limit_));
  }
}

ScratchPool::Block& ScratchPool::take(Index bytes) {
  const auto lent = std::ranges::find_if(blocks_, is_lent);
  if (lent != blocks_.end() && lent->head >= bytes) return *lent;
  Block* best = nullptr;
  for (Block& block : blocks_) {
    if (block.bytes >= bytes && (best == nullptr || block.bytes < best->bytes) && is_idle(block))
      best = &block;
  }
  if (best != nullptr) return *best;
  check_room(bytes);
  if (lent != blocks_.end() && !out_of_order_) {
    // The block is outgrown. Its borrower keeps it, and the next has room for both.
    bytes += lent->bytes - lent->head.value_or(0);
    blocks_.erase(lent);
  }
  return add_block(bytes);
}

ScratchPool::Block& ScratchPool::add_block(Index bytes) {
  release_idle();
  if (blocks_.size() >= most_blocks) retire(*std::ranges::find_if_not(blocks_, is_lent));
  // Rounded up, so that a run of growing problems allocates only a few times.
  const Index size =
      std::min(limit_ - held(), static_cast<Index>(std::bit_ceil<std::uint64_t>(bytes)));
  blocks_.push_back({make_scratch(context_, device_, size), size, {}});
  return blocks_.back();
}

ScratchPool::Loan ScratchPool::lend(Index bytes, bool at_end, std::span<const cl_event> after) try {
  const auto awaited = std::ranges::find_if(blocks_, [&](const Block& block) {
    return block.bytes >= bytes && std::ranges::count(after, block.last_use()) > 0;
  });
  if (bytes > loan_limit() || (awaited == blocks_.end() && bytes > room())) return {};
  Block& block = awaited != blocks_.end() ? *awaited : take(bytes);
  Loan loan{block.buffer, at_end ? head_of(block.bytes, bytes) : 0};
  block.head = loan.offset;
  return loan;
} catch (const cl::Error& cause) {
  if (!is_shortage(cause)) throw;
  return {};
}

void ScratchPool::take_back(const Loan& loan, cl_event last_use) noexcept {
  const auto block =
      std::ranges::find(blocks_, loan.buffer(), [](const Block& known) { return known.buffer(); });
  if (block == blocks_.end()) return;
  block->head.reset();
  if (last_use == nullptr) return;
  if (clRetainEvent(last_use) == CL_SUCCESS) {
    const cl::Event earlier(std::exchange(block->last_use(), last_use));
  } else {
    blocks_.erase(block);
  }
}

Index ScratchPool::limit_beside(Index loaned) const {
  return loaned == 0 ? limit_ : head_of(limit_, loaned);
}

void ScratchPool::release_idle() {
  blocks_.remove_if(is_idle);
  forget_finished();
}

void ScratchPool::retire(Block& block) {
  retired_.push_back({{}, block.bytes, std::move(block.last_use)});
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
