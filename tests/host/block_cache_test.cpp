#include "host/device/block_cache.hpp"

#include "host/device/placement.hpp"
#include "support/catch.hpp"

#include <set>

using namespace clgemm;
using namespace clgemm::host;
using namespace clgemm::host::device;

TEST_CASE("the cache of blocks keeps to its capacity, and never drops a result") {
  BlockCache cache(cl::Context(place({}).device), 64, 4);
  const auto block = [](Index number) { return Block{.rows = number}; };
  cache.add(block(1)).held = true;
  std::set<cl_mem> buffers;
  for (Index number = 2; number <= 20; ++number) {
    buffers.insert(cache.add(block(number)).buffer());
    REQUIRE(cache.find(block(2)) != nullptr);
  }
  CHECK(buffers.size() == 3);
  CHECK(cache.find(block(1)) != nullptr);
  CHECK(cache.find(block(19)) != nullptr);
  CHECK(cache.find(block(18)) == nullptr);

  cache.clear(4);
  CHECK(cache.find(block(19)) == nullptr);
}
