#pragma once

#include "platform/process.hpp"

#include <clgemm/clgemm.hpp>

#include <CL/opencl.hpp>

#include <cstdint>

namespace clgemm::python {

/// A command queue with its handle.
struct Queue {
  cl::CommandQueue commands;
  Handle handle;
  bool in_order;
  bool on_host;  ///< Whether the device works in the host's memory.
  std::int64_t process = platform::process_id();

  explicit Queue(const cl::CommandQueue& queue);
};

/// A buffer that stands for some host memory, which must outlive it.
class Mirror {
 public:
  Mirror(const Queue& queue, const std::string& name, void* data, std::size_t bytes, bool read,
         bool written);

  cl_mem buffer() const { return buffer_(); }
  /// Brings the host's memory up to date.
  void fetch() const;

 private:
  cl::CommandQueue queue_;
  cl::Buffer buffer_;
  void* data_;
  std::size_t bytes_;
};

}  // namespace clgemm::python
