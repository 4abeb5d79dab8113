// The OpenCL calls that make a program for one device.
#pragma once

#include "runtime/opencl.hpp"

#include <string>

namespace clgemm::runtime {

struct Compiler {
  cl::Device device;
  std::string options;

  /// The program is not yet compiled.
  cl::Program from_binary(const cl::Context& context, const std::string& binary) const;
  void compile(const cl::Program& program) const;
  /// Never throws: without a log, it tells why.
  std::string log_of(const cl::Program& program) const;
};

std::string binary_of(const cl::Program& program);

}  // namespace clgemm::runtime
