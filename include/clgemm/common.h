/* What <clgemm/clgemm.h> and <clgemm/check.h> share. This header does not need OpenCL. */
#ifndef CLGEMM_COMMON_H
#define CLGEMM_COMMON_H

#include <clgemm/types.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The version of this header. */
#define CLGEMM_VERSION_MAJOR 0
#define CLGEMM_VERSION_MINOR 1
#define CLGEMM_VERSION_PATCH 0

/** The version of the library that is loaded, such as "1.2.3". */
const char* clgemm_version(void);

/** Only the library makes these, and later releases may add members. */
typedef struct clgemm_error {
  clgemm_status status;
  int32_t opencl_code; /**< The error that OpenCL returned, or 0. */
  const char* operand; /**< The argument at fault, such as "A", "x" or "alpha"; or "". */
  const char* message; /**< The cause, with its numbers. */
} clgemm_error;

/** The calling thread's latest failure. Never null; valid until that thread's next failure. */
const clgemm_error* clgemm_last_error(void);

/** A status in words, such as "buffer too small". */
const char* clgemm_status_name(clgemm_status status);

/* The flags of a view. All but the first and the last are for the routines of <clgemm/blas.h>. */
#define CLGEMM_CONJUGATE 1u     /**< The view holds the conjugates of what is stored. */
#define CLGEMM_LOWER 2u         /**< Only the lower triangle is stored. */
#define CLGEMM_UPPER 4u         /**< Only the upper triangle is stored. */
#define CLGEMM_UNIT_DIAGONAL 8u /**< The diagonal is all ones, and is not read. */
#define CLGEMM_BANDED 16u       /**< Only the diagonals that the view counts are stored. */
#define CLGEMM_PACKED 32u       /**< The triangle's rows or columns follow each other closely. */
#define CLGEMM_PANELS 64u       /**< Set by clgemm_prepare_weights: only GEMM can read the view. */

/** A scalar without an imaginary part. */
clgemm_scalar clgemm_real(double value);

#ifdef __cplusplus
}
#endif

#endif /* CLGEMM_COMMON_H */
