#include "host/block_cache.hpp"

#include <algorithm>

namespace clgemm::host {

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
    used_.push_front({cl::Buffer(context_, CL_MEM_READ_WRITE, block_bytes_)});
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

}  // namespace clgemm::host
