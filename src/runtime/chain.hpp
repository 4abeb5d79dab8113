// The launches of one call, each after the one before, on a queue of either kind.
#pragma once

#include "runtime/grid.hpp"
#include "runtime/opencl.hpp"

#include <span>

namespace clgemm::runtime {

/// What a device must allow a kernel's arguments. OpenCL promises 1024, or 256 on an embedded
/// device.
inline constexpr std::size_t argument_bytes = 512;

/// The caller's side of a call's events.
struct Events {
  std::span<const cl_event> wait_for;
  cl_event* done = nullptr;
  cl_event* started = nullptr;
};

/// A failure that no other plan may follow, since a launch that can write the output is enqueued.
struct Aborted : Error {
  Aborted(const cl::Error& cause, std::string_view output);
};

class Chain {
 public:
  /// `progress` ends up with the last launch, also if a later one failed. Events cost time, so none
  /// is made unless it or the caller asks: without it, launch only once on an unordered queue.
  Chain(const cl::CommandQueue& queue, const Events& events, cl::Event* progress = nullptr)
      : queue_(queue),
        events_(events),
        progress_(progress),
        keep_events_(progress != nullptr || events.done != nullptr || events.started != nullptr) {}
  Chain(const Chain&) = delete;
  ~Chain();

  /// A kernel's arguments are a struct and then buffers, which may be null.
  void launch(const cl::Kernel& kernel, const Grid& grid, std::span<const std::byte> block,
              std::span<const cl_mem> buffers);

  void zero(cl_mem buffer, Index offset, Index bytes, cl::Event* done = nullptr);

  /// Writes a copy of `bytes`, whatever the events. For an in-order queue only.
  cl::Event write(cl_mem buffer, std::span<const std::byte> bytes);

  /// In place of launches, for a call with nothing to compute.
  void mark(bool out_of_order);

  /// Gives the caller the events that it asked for. Throws only Aborted.
  void hand_over();

 private:
  /// What the next command waits for.
  std::span<const cl_event> latest();
  void advance(cl_event event) noexcept;

  const cl::CommandQueue& queue_;
  const Events& events_;
  cl::Event* progress_;
  bool keep_events_;
  cl::Event first_, last_;  ///< The first is null until there are two.
};

}  // namespace clgemm::runtime
