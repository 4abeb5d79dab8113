// NVIDIA's OpenCL compiles for sm_90, but Hopper's fastest instructions exist only in sm_90a. Its
// program binaries are PTX text, though, which it will load again after an edit.
#pragma once

#include <stdexcept>
#include <string>

namespace clgemm::runtime {

/// The binary is not what the edit expects.
struct EditFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Changes the target, reveals the instructions behind "//@ ", and promises each kernel that sets
/// its registers a compute unit of its own, without which ptxas ignores `setmaxnreg`.
std::string retarget_to_sm_90a(std::string ptx);

}  // namespace clgemm::runtime
