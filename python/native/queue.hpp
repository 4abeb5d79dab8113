#pragma once

#include "platform/process.hpp"
#include "transfers.hpp"
#include "view.hpp"

#include <clgemm/clgemm.hpp>

#include <CL/opencl.hpp>

#include <cstdint>
#include <memory>
#include <span>

namespace clgemm::python {

/// A command queue with its handle.
struct Queue {
  cl::CommandQueue commands;
  Handle handle;
  bool in_order;
  cl::Context context;
  cl_ulong largest_buffer;
  cl::Buffer one;  ///< Holds 1 in f32.
  /// Null on a queue of PyOpenCL's, and if the device works in the host's memory.
  std::unique_ptr<Transfers> transfers;
  std::int64_t process = platform::process_id();

  explicit Queue(const cl::CommandQueue& queue);

  /// A buffer that stands for some of the host's memory, which must last until the queue is done.
  cl::Buffer mirror(const View& view, std::span<std::byte> memory) const;
  /// Starts to bring that memory up to date. Gives what is left to wait for, if anything.
  cl::Event fetch(const cl::Buffer& mirror, const cl::Event& after,
                  std::span<std::byte> memory) const;
};

}  // namespace clgemm::python
