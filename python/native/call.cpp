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

void Call::wait_for(cl_event event) { events_.push_back(event); }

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

void Call::complete(Routine routine) {
  check_host_memory();
  std::array<cl::Buffer, most_views> mirrors;
  try {
    for (std::size_t v = 0; v < views_.size(); ++v) {
      mirrors[v] = queue_.mirror(views_[v], memories_[v]);
      views_[v].first.buffer = mirrors[v]();
    }
    // The queue runs in order, so one wait serves for all.
    std::vector<cl::Event> commands{cl::Event(enqueue(routine))};
    for (std::size_t v = 0; v < views_.size(); ++v) {
      if (!views_[v].written || memories_[v].empty()) continue;
      queue_.commands.enqueueReadBuffer(mirrors[v], CL_FALSE, 0, memories_[v].size(),
                                        memories_[v].data(), nullptr, &commands.emplace_back());
    }
    std::ranges::reverse(commands);
    for (const cl::Event& command : commands) command.wait();
  } catch (...) {
    clFinish(queue_.commands());
    throw;
  }
}

void Call::describe(Routine routine) {
  const Batches batches(views_);
  for (std::size_t v = 0; v < views_.size(); ++v) matrices_[v] = batches.matrix(0, v);
  detail::check(routine());
}

}  // namespace clgemm::python
