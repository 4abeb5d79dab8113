// The programs that a device would be asked to build, found without that device.
#pragma once

#include "core/device_facts.hpp"
#include "runtime/program_source.hpp"

#include <string>
#include <vector>

namespace clgemm::test {

struct Planned {
  runtime::Program program;
  std::string kind;  ///< A family of GEMM, "convert" for its copies, or "routines".
  Type type;         ///< Of the inputs.
  std::string call;  ///< One that needs it, in words.
  /// The first choice for a large product, or the first among the portable plans.
  bool is_large_tile = false;
};

/// Each configuration that is picked or raced for a spread of products, in each type and form.
std::vector<Planned> gemm_programs(const DeviceFacts& device);

/// Needs some OpenCL device for its buffers, but runs nothing.
std::vector<Planned> routine_programs(const DeviceFacts& device);

}  // namespace clgemm::test
