// Khronos's C++ bindings, and what their errors mean to the library.
//
// If a retain fails in their copy assignment, or in a getInfo() that returns an object, they
// release what they never got. So copy by construction, and use the two functions at the end.
#pragma once

#include "core/types.hpp"

#include <CL/opencl.hpp>

namespace clgemm::runtime {

/// Whether memory or some other resource ran out, which may pass.
bool is_shortage(const cl::Error& error);

/// Names the call and the code. A shortage becomes Status::out_of_resources.
Error to_error(const cl::Error& error);

/// For OpenCL's C functions: throws as the bindings would.
inline void check(cl_int code, const char* function) {
  if (code != CL_SUCCESS) throw cl::Error(code, function);
}

cl::Context context_of(const cl::CommandQueue& queue);
cl::Device device_of(const cl::CommandQueue& queue);

}  // namespace clgemm::runtime
