// The plain values of libclgemm's C++ interface. This header does not need OpenCL.
#pragma once

#include <clgemm/types.h>

#include <complex>
#include <stdexcept>
#include <string>
#include <utility>

namespace clgemm {

/// How a call ended; <clgemm/types.h> describes each value.
enum class Status : clgemm_status {
  success = CLGEMM_SUCCESS,
  invalid_argument = CLGEMM_INVALID_ARGUMENT,
  invalid_shape = CLGEMM_INVALID_SHAPE,
  invalid_stride = CLGEMM_INVALID_STRIDE,
  invalid_buffer = CLGEMM_INVALID_BUFFER,
  buffer_too_small = CLGEMM_BUFFER_TOO_SMALL,
  overlap = CLGEMM_OVERLAP,
  unsupported = CLGEMM_UNSUPPORTED,
  plan_refused = CLGEMM_PLAN_REFUSED,
  build_failed = CLGEMM_BUILD_FAILED,
  out_of_resources = CLGEMM_OUT_OF_RESOURCES,
  no_device = CLGEMM_NO_DEVICE,
  opencl_error = CLGEMM_OPENCL_ERROR,
  internal_error = CLGEMM_INTERNAL_ERROR,
};

enum class Type : clgemm_type {
  f32 = CLGEMM_F32,
  f64 = CLGEMM_F64,
  c32 = CLGEMM_C32,
  c64 = CLGEMM_C64,
  f16 = CLGEMM_F16,
  bf16 = CLGEMM_BF16,
  i8 = CLGEMM_I8,
  i32 = CLGEMM_I32,
  e4m3 = CLGEMM_E4M3,
  e5m2 = CLGEMM_E5M2,
  q4_0 = CLGEMM_Q4_0,
  q8_0 = CLGEMM_Q8_0,
  q4_k = CLGEMM_Q4_K,
  q5_k = CLGEMM_Q5_K,
  q6_k = CLGEMM_Q6_K,
  mxfp4 = CLGEMM_MXFP4,
};

enum class F32Math : clgemm_f32_math {
  by_default = CLGEMM_F32_MATH_DEFAULT,
  strict = CLGEMM_F32_MATH_STRICT,
  split = CLGEMM_F32_MATH_SPLIT,
  tf32 = CLGEMM_F32_MATH_TF32,
};

enum class Activation : clgemm_activation {
  none = CLGEMM_ACTIVATION_NONE,
  relu = CLGEMM_ACTIVATION_RELU,
  gelu = CLGEMM_ACTIVATION_GELU,
  gelu_tanh = CLGEMM_ACTIVATION_GELU_TANH,
  silu = CLGEMM_ACTIVATION_SILU,
};

inline constexpr Activation relu = Activation::relu;
inline constexpr Activation gelu = Activation::gelu;
inline constexpr Activation gelu_tanh = Activation::gelu_tanh;
inline constexpr Activation silu = Activation::silu;

/// alpha or beta. Real numbers and std::complex<float> convert to it.
using Scalar = std::complex<double>;

/// What the C++ interface throws where the C interface returns a status.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message, std::string operand = {}, int opencl_code = 0)
      : std::runtime_error(message),
        status_(status),
        operand_(std::move(operand)),
        opencl_code_(opencl_code) {}

  Status status() const noexcept { return status_; }
  /// The argument at fault (such as "A", "x" or "alpha"), or empty.
  const std::string& operand() const noexcept { return operand_; }
  /// The error that OpenCL returned, or 0.
  int opencl_code() const noexcept { return opencl_code_; }

 private:
  Status status_;
  std::string operand_;
  int opencl_code_;
};

}  // namespace clgemm
