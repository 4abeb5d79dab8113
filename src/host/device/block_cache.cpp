#include "host/device/block_cache.hpp"

#include "runtime/buffer.hpp"

#include <algorithm>

namespace clgemm::host::device {

BlockCache::BlockCache(cl::Context context, Index block_bytes, Index capacity)
    : context_(std::move(context)),
      for_cpu_(runtime::is_cpu(context_.getInfo<CL_CONTEXT_DEVICES>().front())),
      block_bytes_(block_bytes),
      capacity_(capacity) {}

Slot* BlockCache::find(const Block& block) {
  const auto found = std::ranges::find(used_, block, &Slot::block);
  if (found == used_.end()) return nullptr;
  used_.splice(used_.begin(), used_, found);
  return &*found;
}

Slot& BlockCache::add(const Block& block) {
  if (!free_.empty()) {
    used_.splice(used_.begin(), free_, free_.begin());
  } else if (std::ssize(used_) < capacity_) {
    used_.push_front({runtime::make_buffer(context_, for_cpu_, block_bytes_)});
  } else {
    auto idle = std::prev(used_.end());
    while (idle->held) --idle;
    used_.splice(used_.begin(), used_, idle);
  }
  used_.front().block = block;
  return used_.front();
}

void BlockCache::clear(Index kept) {
  for (Slot& slot : used_) slot.last_use = {};
  free_.splice(free_.begin(), used_);
  while (std::ssize(free_) > kept) free_.pop_back();
}

}  // namespace clgemm::host::device
