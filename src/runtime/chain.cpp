#include "runtime/chain.hpp"

#include <utility>

namespace clgemm::runtime {
namespace {

/// OpenCL wants an empty list to be a null pointer.
const cl_event* or_null(std::span<const cl_event> list) {
  return list.empty() ? nullptr : list.data();
}

}  // namespace

void Chain::enqueue(const cl::Kernel& kernel, const Grid& grid,
                    std::initializer_list<cl_mem> buffers) {
  cl_uint position = 1;
  for (const cl_mem& buffer : buffers)
    check(clSetKernelArg(kernel(), position++, sizeof(cl_mem), &buffer), "clSetKernelArg");

  std::array<std::size_t, 3> global{};
  std::array<std::size_t, 3> local{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    local[axis] = grid.group_size[axis];
    global[axis] = local[axis] * grid.groups[axis];
  }
  const auto after = latest();
  cl_event event = nullptr;
  check(clEnqueueNDRangeKernel(queue_(), kernel(), 3, nullptr, global.data(), local.data(),
                               after.size(), or_null(after), keep_events_ ? &event : nullptr),
        "clEnqueueNDRangeKernel");
  advance(event);
}

void Chain::zero(cl_mem buffer, Index bytes) {
  const cl_int word = 0;
  const auto after = latest();
  cl_event event = nullptr;
  check(clEnqueueFillBuffer(queue_(), buffer, &word, sizeof word, 0, bytes, after.size(),
                            or_null(after), keep_events_ ? &event : nullptr),
        "clEnqueueFillBuffer");
  advance(event);
}

void Chain::mark(bool out_of_order) {
  const std::span<const cl_event> after = events_.wait_for;
  if (after.empty() && !keep_events_) return;
  if (out_of_order) {
    // A marker would wait for all that is in the queue: with an empty list, and on PoCL with any.
    const cl::Buffer word(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, sizeof(cl_int));
    return zero(word(), sizeof(cl_int));
  }
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(queue_(), after.size(), or_null(after), &event),
        "clEnqueueMarkerWithWaitList");
  advance(event);
}

std::span<const cl_event> Chain::latest() {
  return last_() == nullptr ? events_.wait_for : std::span<const cl_event>(&last_(), 1);
}

void Chain::advance(cl_event event) {
  last_ = cl::Event(event);
  if (progress_ != nullptr) *progress_ = last_;
  if (events_.started != nullptr && first_() == nullptr) first_ = last_;
}

void Chain::hand_over() {
  if (events_.started != nullptr) *events_.started = std::exchange(first_(), nullptr);
  if (events_.done != nullptr) *events_.done = std::exchange(last_(), nullptr);
}

}  // namespace clgemm::runtime
