/* The plain values of libclgemm's C interface. This header does not need OpenCL. */
#ifndef CLGEMM_TYPES_H
#define CLGEMM_TYPES_H

#include <stdint.h>

/** How a call ended. clgemm_last_error() has the details of anything but CLGEMM_SUCCESS. */
typedef int32_t clgemm_status;
enum {
  CLGEMM_SUCCESS = 0,
  CLGEMM_INVALID_ARGUMENT = 1, /**< A null pointer, an unknown value, or types that do not mix. */
  CLGEMM_INVALID_SHAPE = 2,    /**< Extents are negative, too large or do not fit each other. */
  CLGEMM_INVALID_STRIDE = 3,   /**< A leading dimension is shorter than the row or column. */
  CLGEMM_INVALID_BUFFER = 4,   /**< Null, of another context, or without the access needed. */
  CLGEMM_BUFFER_TOO_SMALL = 5, /**< A view reaches outside its buffer. */
  CLGEMM_OVERLAP = 6,          /**< The output overlaps itself or an input. */
  CLGEMM_UNSUPPORTED = 7,      /**< The device cannot do this: f64 without cl_khr_fp64, say. */
  CLGEMM_PLAN_REFUSED = 8,     /**< A forced plan is unknown, or illegal for this call. */
  CLGEMM_BUILD_FAILED = 9,     /**< No plan's programs both built and passed their proof. */
  CLGEMM_OUT_OF_RESOURCES = 10,
  CLGEMM_NO_DEVICE = 11,
  CLGEMM_OPENCL_ERROR = 12,
  CLGEMM_INTERNAL_ERROR = 13
};

/** The type of a matrix's elements. Complex numbers are (real, imaginary) pairs. */
typedef int32_t clgemm_type;
enum {
  CLGEMM_F32 = 1,
  CLGEMM_F64 = 2,
  CLGEMM_C32 = 3, /**< Two f32. */
  CLGEMM_C64 = 4, /**< Two f64. */
  CLGEMM_F16 = 5,
  CLGEMM_BF16 = 6,
  CLGEMM_I8 = 7,  /**< Signed. For A and B only. */
  CLGEMM_I32 = 8, /**< Signed. For C and the bias of a product of i8, and for offsets. */

  /* The rest are for A and B only. */
  CLGEMM_E4M3 = 9,  /**< fp8 up to 448, without infinities: OCP's, and PyTorch's e4m3fn. */
  CLGEMM_E5M2 = 10, /**< fp8 up to 57344. */
  /* GGUF's blocks, which run along k. A view of them counts elements all the same. */
  CLGEMM_Q4_0 = 11, /**< 32 elements in 18 bytes. */
  CLGEMM_Q8_0 = 12, /**< 32 in 34. */
  CLGEMM_Q4_K = 13, /**< 256 in 144. */
  CLGEMM_Q5_K = 14, /**< 256 in 176. */
  CLGEMM_Q6_K = 15, /**< 256 in 210. */
  CLGEMM_MXFP4 = 16 /**< 32 in 17. */
};

/** The arithmetic of f32 and c32 products. Where a device lacks a mode, strict runs. */
typedef int32_t clgemm_f32_math;
enum {
  CLGEMM_F32_MATH_DEFAULT = 0, /**< What the variable CLGEMM_F32_MATH names, or else strict. */
  CLGEMM_F32_MATH_STRICT = 1,  /**< IEEE f32 multiply-adds. */
  CLGEMM_F32_MATH_SPLIT = 2,   /**< bf16 terms on tensor cores: as accurate, and faster. */
  CLGEMM_F32_MATH_TF32 = 3     /**< Inputs rounded to 11 significant bits, on tensor cores. */
};

/** A function applied to each element of a real result, before it is rounded to C's type. */
typedef int32_t clgemm_activation;
enum {
  CLGEMM_ACTIVATION_NONE = 0,
  CLGEMM_ACTIVATION_RELU = 1,
  CLGEMM_ACTIVATION_GELU = 2,      /**< The exact form, with erf. */
  CLGEMM_ACTIVATION_GELU_TANH = 3, /**< The tanh approximation. */
  CLGEMM_ACTIVATION_SILU = 4
};

/** alpha or beta, for every element type. It is rounded to the type of the sums: f32 or f64. */
typedef struct clgemm_scalar {
  double real;
  double imag;
} clgemm_scalar;

#endif /* CLGEMM_TYPES_H */
