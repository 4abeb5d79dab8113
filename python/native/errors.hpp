#pragma once

#include <clgemm/types.hpp>

#include <CL/opencl.hpp>

#include <string>

namespace clgemm::python {

inline Error from_opencl(const cl::Error& error) {
  const cl_int code = error.err();
  const bool exhausted = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
                         code == CL_OUT_OF_HOST_MEMORY;
  return {exhausted ? Status::out_of_resources : Status::opencl_error,
          std::string(error.what()) + " failed with OpenCL error " + std::to_string(code),
          {},
          code};
}

/// Unless its message says this, a failed call has left `out` as it was.
inline Error after_writing(const Error& error) {
  return {error.status(), std::string(error.what()) + "; out may be partly written",
          error.operand(), error.opencl_code()};
}

}  // namespace clgemm::python
