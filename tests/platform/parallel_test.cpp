// A parallel loop does each item once, however it is nested or cut short.
#include "platform/parallel.hpp"

#include "support/catch.hpp"

#include <algorithm>
#include <stdexcept>

namespace clgemm::platform {
namespace {

TEST_CASE("a team's runs cover each item once") {
  Team team(3);
  for (const std::int64_t count : {0, 1, 23, 1001}) {
    std::vector<std::atomic<int>> visits(count);
    team.share(count, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t i = first; i < end; ++i) ++visits.at(i);
    });
    CHECK(std::ranges::all_of(visits, [](int times) { return times == 1; }));
  }
}

TEST_CASE("a team passes on an exception from any thread, and works on") {
  Team team(3);
  for (int round = 0; round < 2; ++round) {
    CHECK_THROWS_AS(team.for_each(100, [](std::int64_t) { throw std::range_error("no"); }),
                    std::range_error);
    std::atomic<std::int64_t> sum = 0;
    team.for_each(100, [&](std::int64_t i) { sum += i; });
    CHECK(sum.load() == 4950);
  }
}

TEST_CASE("a loop inside another stays on its thread") {
  std::atomic<int> stayed = 0;
  Team(2).for_each(8, [&](std::int64_t) {
    const std::thread::id outer = std::this_thread::get_id();
    parallel_for(1000,
                 [&](std::int64_t) { stayed += std::this_thread::get_id() == outer ? 1 : 0; });
  });
  CHECK(stayed.load() == 8000);
}

}  // namespace
}  // namespace clgemm::platform
