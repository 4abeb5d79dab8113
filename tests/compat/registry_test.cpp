#include "compat/registry.hpp"

#include "compat/rig.hpp"
#include "support/quirks.hpp"

#include <clblast.h>
#include <clblast_c.h>

#include <algorithm>
#include <future>
#include <thread>

namespace {

/// Doubles a number on `queue`, through CLBlast.
bool doubles(const Rig& rig, cl::CommandQueue queue) {
  const cl::Buffer x = rig.upload({21});
  return CLBlastSscal(1, 2, x(), 0, 1, &queue(), nullptr) == CLBlastSuccess &&
         queue.finish() == CL_SUCCESS && rig.read(x) == Floats{42};
}

}  // namespace

TEST_CASE("only the latest contexts and queues are kept, and clearing lets all go") {
  using clgemm::compat::most_contexts, clgemm::compat::most_queues;
  std::vector<std::weak_ptr<clgemm_handle_s>> handles;
  const auto use = [&](const Rig& rig, const cl::CommandQueue& queue) {
    CHECK(doubles(rig, queue));
    handles.push_back(clgemm::compat::handle_for(queue()));
  };
  const auto kept = [&] {
    return size_t(std::ranges::count_if(handles, [](auto& handle) { return !handle.expired(); }));
  };
  for (size_t i = 0; i < most_contexts + 4; ++i) {
    const Rig rig;
    use(rig, rig.queue);
  }
  CHECK(most_contexts == 8);
  CHECK(kept() == most_contexts);
  CHECK(handles.front().expired());
  clblasTeardown();
  CHECK(kept() == 0);

  const Rig t;
  std::vector<cl::CommandQueue> queues(most_queues + 4);
  for (cl::CommandQueue& queue : queues) use(t, queue = {t.context, t.device});
  CHECK(kept() == most_queues);
  CHECK(CLBlastClearCache() == CLBlastSuccess);
  CHECK(kept() == 0);
}

TEST_CASE("the handles of a device share one scratch limit, of which a released queue takes none") {
  const auto limit_of = [](const cl::CommandQueue& queue) {
    clgemm_statistics statistics{.size = sizeof statistics};
    clgemm_get_statistics(clgemm::compat::handle_for(queue()).get(), &statistics);
    return statistics.scratch_limit;
  };
  clblast::ClearCache();
  const Rig first, second;
  const uint64_t whole = limit_of(first.queue);
  CHECK(whole > 0);
  {
    Rig t;
    CHECK(limit_of(t.queue) == whole / 2);
    const cl::Buffer a = t.upload({2}), x = t.upload({3});
    CHECK(clblasStrmv(clblasRowMajor, clblasLower, clblasNoTrans, clblasNonUnit, 1, a(), 0, 1, x(),
                      0, 1, nullptr, QUEUES) == 0);
    CHECK(t.read(x) == Floats{6});
  }
  // A driver's own threads may hold the queue for a moment longer.
  for (int tries = 0; tries < 50 && limit_of(Rig().queue) != whole / 2; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(limit_of(second.queue) == whole / 2);
  CHECK(limit_of(first.queue) == whole / 2);
}

TEST_CASE("threads may call the drop-ins while another clears the cache") {
  SKIP_UNLESS_THREAD_SAFE();
  const Rig shared;
  std::vector<std::future<bool>> threads(8);
  for (size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::async(std::launch::async, [&shared, i] {
      const Rig rig = i % 2 == 0 ? shared : Rig();
      bool right = true;
      for (int round = 0; round < 5; ++round) {
        right &= doubles(rig, rig.queue);
        if (i == 0) clblast::ClearCache();
      }
      return right;
    });
  }
  for (auto& thread : threads) CHECK(thread.get());
}
