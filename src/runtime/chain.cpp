#include "runtime/chain.hpp"

#include "core/text.hpp"

#include <memory>
#include <utility>
#include <vector>

namespace clgemm::runtime {
namespace {

/// OpenCL wants an empty list to be a null pointer.
const cl_event* or_null(std::span<const cl_event> list) {
  return list.empty() ? nullptr : list.data();
}

}  // namespace

Aborted::Aborted(const cl::Error& cause, std::string_view output)
    : Error(to_error(cause).status(),
            formatted("{}; {} may be partly written", to_error(cause).what(), output), {},
            cause.err()) {}

Chain::~Chain() {
  if (progress_ != nullptr && last_() != nullptr) std::swap((*progress_)(), last_());
}

void Chain::launch(const cl::Kernel& kernel, const Grid& grid, std::span<const std::byte> block,
                   std::span<const cl_mem> buffers) {
  check(clSetKernelArg(kernel(), 0, block.size(), block.data()), "clSetKernelArg");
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

void Chain::zero(cl_mem buffer, Index offset, Index bytes, cl::Event* done) {
  const cl_int word = 0;
  const auto after = latest();
  cl_event event = nullptr;
  check(clEnqueueFillBuffer(queue_(), buffer, &word, sizeof word, offset, bytes, after.size(),
                            or_null(after), keep_events_ || done != nullptr ? &event : nullptr),
        "clEnqueueFillBuffer");
  advance(event);
  if (done != nullptr) *done = last_;
}

cl::Event Chain::write(cl_mem buffer, std::span<const std::byte> bytes) {
  using Copy = std::vector<std::byte>;
  auto copy = std::make_unique<Copy>(bytes.begin(), bytes.end());
  cl::Event written;
  check(clEnqueueWriteBuffer(queue_(), buffer, CL_FALSE, 0, copy->size(), copy->data(), 0, nullptr,
                             &written()),
        "clEnqueueWriteBuffer");
  written.setCallback(
      CL_COMPLETE, [](cl_event, cl_int, void* data) { delete static_cast<Copy*>(data); },
      copy.release());
  return written;
}

void Chain::mark(bool out_of_order) {
  const std::span<const cl_event> after = events_.wait_for;
  if (after.empty() && !keep_events_) return;
  if (out_of_order) {
    // A marker would wait for all that is in the queue: with an empty list, and on PoCL with any.
    const cl::Buffer word(context_of(queue_), CL_MEM_READ_WRITE, sizeof(cl_int));
    return zero(word(), 0, sizeof(cl_int));
  }
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(queue_(), after.size(), or_null(after), &event),
        "clEnqueueMarkerWithWaitList");
  advance(event);
}

std::span<const cl_event> Chain::latest() {
  return last_() == nullptr ? events_.wait_for : std::span<const cl_event>(&last_(), 1);
}

// The command is in the queue by now: a failure here would have the caller enqueue it again.
void Chain::advance(cl_event event) noexcept {
  cl::Event before(std::exchange(last_(), event));
  if (first_() == nullptr) std::swap(first_(), before());
}

void Chain::hand_over() try {
  cl::Event started, done;
  if (events_.started != nullptr)
    started = first_() != nullptr ? std::move(first_) : cl::Event(last_);
  if (events_.done != nullptr) done = progress_ == nullptr ? std::move(last_) : cl::Event(last_);
  if (events_.started != nullptr) *events_.started = std::exchange(started(), nullptr);
  if (events_.done != nullptr) *events_.done = std::exchange(done(), nullptr);
} catch (const cl::Error& cause) {
  throw Aborted(cause, "the output");
}

}  // namespace clgemm::runtime
