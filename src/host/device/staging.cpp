#include "host/device/staging.hpp"

#include "core/arithmetic.hpp"

#include <cstring>

namespace clgemm::host::device {
namespace {

/// More would only queue for the memory.
constexpr int most_threads = 16;
/// Less is copied before other threads have woken.
constexpr std::size_t least_shared_bytes = std::size_t{1} << 20;

std::size_t packed_bytes(const Block& block) {
  return packed_ld(block) * block.cols * size_of(block.type);
}

}  // namespace

Index packed_ld(const Block& block) { return round_up(block.rows, 16 / size_of(block.type)); }

StagingBuffer::StagingBuffer(const cl::CommandQueue& queue, Index bytes)
    : queue_(queue),
      buffer_(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_ALLOC_HOST_PTR, bytes),
      data_(queue.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes)) {}

/// This does not wait, since the queue of a failed device may never drain.
StagingBuffer::~StagingBuffer() {
  clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
  clFlush(queue_());
}

Block StagingBuffer::place_for(const Block& block) const {
  Block place = block;
  place.data = static_cast<std::byte*>(data_);
  place.ld = packed_ld(block);
  return place;
}

Staging::Staging(const cl::Context& context, Index block_bytes, int cores, PendingCommands& pending)
    : block_bytes_(block_bytes),
      pending_(pending),
      team_(std::min(cores, most_threads)),
      up_{cl::CommandQueue(context)},
      down_{cl::CommandQueue(context)} {}

cl::Event Staging::upload(const Block& block, const cl::Buffer& target, const cl::Event& after,
                          Index offset) {
  StagingBuffer& stage = next_stage(up_);
  const Block place = stage.place_for(block);
  copy(block, place);
  const std::vector<cl::Event> waits(after() == nullptr ? 0 : 1, after);
  up_.queue.enqueueWriteBuffer(target, CL_FALSE, offset, packed_bytes(block), place.data, &waits,
                               &stage.transfer);
  pending_.add(stage.transfer);
  up_.queue.flush();
  return stage.transfer;
}

void Staging::download(const Block& block, const cl::Buffer& source, const cl::Event& after,
                       Index offset) {
  StagingBuffer& stage = next_stage(down_);
  const std::vector<cl::Event> waits{after};
  down_.queue.enqueueReadBuffer(source, CL_FALSE, offset, packed_bytes(block),
                                stage.place_for(block).data, &waits, &stage.transfer);
  pending_.add(stage.transfer);
  down_.queue.flush();
  arrivals_.push_back({block, &stage});
}

bool Staging::has_arrived() const {
  return !arrivals_.empty() && PendingCommands::has_ended(arrivals_.front().stage->transfer);
}

Block Staging::deliver() {
  const auto [block, stage] = arrivals_.front();
  pending_.wait_for(stage->transfer);
  arrivals_.pop_front();
  copy(stage->place_for(block), block);
  return block;
}

StagingBuffer& Staging::next_stage(Ring& ring) const {
  if (ring.stages.size() == ring.turn) ring.stages.emplace_back(ring.queue, block_bytes_);
  StagingBuffer& stage = ring.stages[ring.turn];
  ring.turn = (ring.turn + 1) % depth;
  if (stage.transfer() != nullptr) pending_.wait_for(stage.transfer);
  return stage;
}

void Staging::copy(const Block& from, const Block& to) {
  const auto copy_columns = [&](Index first, Index end) {
    for (Index col = first; col < end; ++col) {
      const Span rows = from.column(col);
      std::memcpy(to.at(rows.first, col), from.at(rows.first, col), rows.length * size_of(to.type));
    }
  };
  if (packed_bytes(from) < least_shared_bytes) return copy_columns(0, from.cols);
  team_.share(from.cols, copy_columns);
}

}  // namespace clgemm::host::device
