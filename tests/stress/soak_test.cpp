#include "core/text.hpp"
#include "stress/job.hpp"
#include "stress/layer.hpp"
#include "support/gate.hpp"

#include <future>
#include <random>

namespace clgemm::test {
namespace {

constexpr int threads = 8;
/// Of each thread. Together they are more than the shared handle remembers.
constexpr std::size_t shapes = 34;

/// What one thread has to itself.
class Worker {
 public:
  Worker(const Rig& rig, int number)
      : rig_(rig),
        queue_(rig.context, rig.device,
               number % 2 == 1 && has_out_of_order_queues() ? out_of_order : 0),
        dice_(number + 1) {
    for (Index k = 2; jobs_.size() < shapes; ++k)
      jobs_.emplace_back(rig, Spec{5 + number, 6, k, "plain"});
    for (const Type type : {Type::f32, Type::f64, Type::c32, Type::bf16, Type::i8}) {
      if (rig.supports(type))
        jobs_.emplace_back(rig, Spec{5, 6, 7, type == Type::f32 ? "" : "plain", type});
    }
    if (!is_cramped())
      jobs_.emplace_back(rig, Spec{.m = 9, .n = 10, .k = 70, .plan = three_launches, .beta = 1});
    for (const char* routine : {"axpy", "dot", "gemv", "symm", "gemm_list"}) {
      jobs_.emplace_back(
          rig, exercise::Spec{.routine = routine, .m = 9, .n = 10, .k = 5, .batch = 6, .beta = 1});
    }
    // That runtime can deadlock when several threads block on one queue.
    for (Job& job : jobs_) job.polls = is_intels_cpu();
  }

  /// Returns how many of the calls went wrong.
  int work(int calls) {
    int wrong = 0;
    std::optional<Handle> own;
    for (int call = 0; call < calls; ++call) {
      if (call % 250 == 0) own.emplace(queue_);
      const bool shares = dice_() % 2 == 0;
      if (!one_call(shares ? rig_.handle : *own, shares ? rig_.queue : queue_, shares)) ++wrong;
    }
    return wrong;
  }

 private:
  bool one_call(const Handle& handle, const cl::CommandQueue& queue, bool in_order) {
    // The jobs after the shapes are all of another kind, and get half of the calls.
    const std::size_t kinds = jobs_.size() - shapes;
    const Job& job = jobs_[dice_() % 2 == 0 ? dice_() % shapes : shapes + dice_() % kinds];
    switch (dice_() % 8) {
      case 0: return is_refused(handle);
      case 1:
      case 2:
        if (!in_order) break;
        job.restore(queue);
        job.enqueue(handle);
        return job.is_right(queue);
      default: break;
    }
    return job.run(handle, queue);
  }

  /// The messages differ from call to call, so a handle that kept them would grow.
  bool is_refused(const Handle& handle) {
    const Matrix square = row_major<float>(small_, 2, 2);
    const auto number = static_cast<Index>(dice_());
    const auto status = [&](const Matrix& a, const Matrix& c, const std::string& plan) {
      return error_of([&] { gemm(handle, 1, a, square, 0, c, {.plan = plan}); }).status();
    };
    switch (number % 3) {
      case 0: return status(square, square.shifted(8 + number), "") == Status::buffer_too_small;
      case 1: return status(square, square, "") == Status::overlap;
      default:
        return status(square, square.shifted(4), std::to_string(number)) == Status::plan_refused;
    }
  }

  const Rig& rig_;
  cl::CommandQueue queue_;
  cl::Buffer small_{rig_.context, CL_MEM_READ_WRITE, 8 * sizeof(float)};
  std::minstd_rand dice_;
  std::vector<Job> jobs_;
};

TEST_CASE("100000 mixed calls from 8 threads are right and memory stays flat") {
  SKIP_UNLESS_THREAD_SAFE();
  const Census census;
  {
    const Rig rig;
    std::vector<Worker> workers;
    workers.reserve(threads);
    for (int number = 0; number < threads; ++number) workers.emplace_back(rig, number);
    const auto heap_after = [&](int calls) {
      std::array<std::future<int>, threads> wrong;
      for (int i = 0; i < threads; ++i)
        wrong[i] = std::async(std::launch::async, &Worker::work, &workers[i], calls / threads);
      for (std::future<int>& count : wrong) CHECK(count.get() == 0);
      return heap_in_use();
    };
    const Index warm = heap_after(10000);
    // The least that malloc hands out is 32 bytes, so one call in four cannot leak unseen.
    CHECK(heap_after(90000) - warm < Index{8} * 90000);
    CHECK_EMPTY(joined(rig.handle.reports(), "\n"));
  }
  CHECK_EMPTY(joined(census.changes(), " "));
}

}  // namespace
}  // namespace clgemm::test
