// Khronos's C++ bindings, and what their errors mean to the library.
#pragma once

#include "core/types.hpp"

#include <CL/opencl.hpp>

namespace clgemm::runtime {

/// Names the call and the code. A shortage, which may pass, becomes Status::out_of_resources.
Error to_error(const cl::Error& error);

/// For OpenCL's C functions: throws as the bindings would.
inline void check(cl_int code, const char* function) {
  if (code != CL_SUCCESS) throw cl::Error(code, function);
}

}  // namespace clgemm::runtime
