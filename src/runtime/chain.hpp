// The launches of one call, each after the one before, on a queue of either kind.
#pragma once

#include "runtime/grid.hpp"
#include "runtime/opencl.hpp"

#include <span>

namespace clgemm::runtime {

/// The caller's side of a call's events.
struct Events {
  std::span<const cl_event> wait_for;
  cl_event* done = nullptr;
  cl_event* started = nullptr;
};

class Chain {
 public:
  /// `progress` follows the latest launch, also if a later one fails. Events cost time, so none is
  /// made unless it or the caller asks: without `progress`, launch only once on an unordered queue.
  Chain(const cl::CommandQueue& queue, const Events& events, cl::Event* progress = nullptr)
      : queue_(queue),
        events_(events),
        progress_(progress),
        keep_events_(progress != nullptr || events.done != nullptr || events.started != nullptr) {}

  /// A kernel's arguments are a struct and then buffers, which may be null.
  template <class Block>
  void launch(const cl::Kernel& kernel, const Grid& grid, const Block& block,
              std::initializer_list<cl_mem> buffers) {
    check(clSetKernelArg(kernel(), 0, sizeof block, &block), "clSetKernelArg");
    enqueue(kernel, grid, buffers);
  }

  /// Clears the start of a buffer.
  void zero(cl_mem buffer, Index bytes);

  /// In place of launches, for a call with nothing to compute.
  void mark(bool out_of_order);

  /// Gives the caller the events that it asked for.
  void hand_over();

 private:
  void enqueue(const cl::Kernel& kernel, const Grid& grid, std::initializer_list<cl_mem> buffers);
  /// What the next command waits for.
  std::span<const cl_event> latest();
  void advance(cl_event event);

  const cl::CommandQueue& queue_;
  const Events& events_;
  cl::Event* progress_;
  bool keep_events_;
  cl::Event first_, last_;
};

}  // namespace clgemm::runtime
