#include "call.hpp"

#include "batches.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace clgemm::python {

Call::Call(const Queue& queue, std::string plan, clgemm_f32_math math)
    : queue_(queue),
      plan_(std::move(plan)),
      options_{.size = sizeof options_, .plan = plan_.c_str(), .f32_math = math} {
  views_.reserve(most_views);
}

const clgemm_matrix* Call::add(View view, std::span<std::byte> memory) {
  memories_.at(views_.size()) = memory;
  views_.push_back(std::move(view));
  return &matrices_.at(views_.size() - 1);
}

namespace {

/// Whether `queue` must be told to wait. If so, the event's own queue is flushed, as OpenCL
/// demands.
bool needs_waiting(const Queue& queue, cl_event event) {
  cl_command_queue source = nullptr;
  clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &source, nullptr);
  if (source == queue.commands()) return !queue.in_order;
  cl_int status = CL_QUEUED;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  if (source != nullptr && status == CL_QUEUED) clFlush(source);
  return status != CL_COMPLETE;
}

}  // namespace

cl_event Call::enqueue(Routine routine) {
  const Batches batches(views_);
  std::erase_if(events_, [&](cl_event event) { return !needs_waiting(queue_, event); });
  cl::Event latest;
  cl_event done = nullptr;
  for (Index call = 0; call < batches.calls(); ++call) {
    for (std::size_t v = 0; v < views_.size(); ++v) matrices_[v] = batches.matrix(call, v);
    if (call > 0) events_.assign(queue_.in_order ? 0 : 1, latest());
    options_.wait_count = events_.size();
    options_.wait_for = events_.data();
    options_.done = &done;
    const clgemm_status status = routine();
    options_.done = nullptr;
    if (status != CLGEMM_SUCCESS && call > 0) {
      const clgemm_error& error = *clgemm_last_error();
      throw Error(static_cast<Status>(status),
                  std::string(error.message) + "; out may be partly written", error.operand,
                  error.opencl_code);
    }
    detail::check(status);
    latest = cl::Event(done);
  }
  return std::exchange(latest(), nullptr);
}

/// The library would see no overlap between copies.
void Call::check_host_memory() const {
  const std::less before;
  for (std::size_t v = 0; v < views_.size(); ++v) {
    for (std::size_t w = 0; views_[v].written && w < views_.size(); ++w) {
      const std::span one = memories_[v], other = memories_[w];
      if (v == w || one.empty() || other.empty()) continue;
      if (before(one.data(), other.data() + other.size()) &&
          before(other.data(), one.data() + one.size())) {
        throw Error(Status::overlap, views_[v].name + ": it shares memory with " + views_[w].name,
                    views_[v].name);
      }
    }
  }
}

void Call::make_mirrors() {
  for (std::size_t v = 0; v < views_.size(); ++v) {
    if (views_[v].is_prepared) continue;
    mirrors_[v] = queue_.mirror(views_[v], memories_[v]);
    views_[v].first.buffer = mirrors_[v]();
  }
}

void Call::complete(Routine routine) {
  check_host_memory();
  try {
    make_mirrors();
    const cl::Event done(enqueue(routine));
    std::vector<cl::Event> reads;
    for (std::size_t v = 0; v < views_.size(); ++v) {
      if (views_[v].written && !memories_[v].empty())
        reads.push_back(queue_.fetch(mirrors_[v], done, memories_[v]));
    }
    // The queue runs in order, so only the first wait is one.
    std::ranges::reverse(reads);
    for (const cl::Event& read : reads) {
      if (read() != nullptr) read.wait();
    }
    done.wait();
    for (std::size_t v = 0; queue_.transfers && v < views_.size(); ++v)
      queue_.transfers->take_back(std::move(mirrors_[v]), memories_[v].size());
  } catch (...) {
    clFinish(queue_.commands());
    throw;
  }
}

bool Call::complete_in_tiles(const Gemm& gemm) {
  const auto is_large = [&](std::span<std::byte> memory) {
    return queue_.transfers->is_large(memory.size());
  };
  const bool is_plain = views_.size() == 3 && gemm.activation == 0 && plan_.empty() &&
                        std::ranges::none_of(views_, &View::is_prepared);
  if (!queue_.transfers || !is_plain || std::ranges::none_of(memories_, is_large)) return false;
  check_host_memory();
  const Batches batches(views_);
  if (batches.calls() > 1) return false;
  for (std::size_t v = 0; v < views_.size(); ++v) {
    matrices_[v] = batches.matrix(0, v);
    matrices_[v].buffer = reinterpret_cast<cl_mem>(memories_[v].data());
  }
  GemmArguments all(gemm, options_);
  all.stack_rows();
  return queue_.transfers->multiply({all.alpha, all.a, all.b, all.beta, all.c, options_.f32_math});
}

void Call::imagine() {
  // A device that works in the host's memory heeds how that is aligned.
  if (!queue_.transfers && std::ranges::any_of(memories_, [](auto each) { return !each.empty(); }))
    make_mirrors();
  const Batches batches(views_);
  for (std::size_t v = 0; v < views_.size(); ++v) matrices_[v] = batches.matrix(0, v);
}

}  // namespace clgemm::python
