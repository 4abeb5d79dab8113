// What a program has at hand when it calls a drop-in.
#pragma once

#include <CL/opencl.hpp>

#include <clBLAS.h>
#include <clgemm/clgemm.h>

#include <vector>

/// The last arguments of a clBLAS call, on the queue of the rig `t`.
#define QUEUES 1, &t.queue(), 0, nullptr, nullptr

using Floats = std::vector<float>;

inline cl::Device test_device() {
  cl_device_id device = nullptr;
  clgemm_select_device(nullptr, &device);
  return cl::Device(device, true);
}

struct Rig {
  Rig() { clblasSetup(); }

  template <class T = float>
  cl::Buffer upload(std::vector<T> values, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    return {context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
  }

  template <class T = float>
  std::vector<T> read(const cl::Buffer& buffer) const {
    std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
    return values;
  }

  cl::Device device = test_device();
  cl::Context context{device};
  cl::CommandQueue queue{context, device};
};
