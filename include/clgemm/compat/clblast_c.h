/* CLBlast's C interface, as libclgemm's libclblast.so provides it. See docs/switching.md. */
#ifndef CLBLAST_CLBLAST_C_H_
#define CLBLAST_CLBLAST_C_H_

#include "clblast_tables.h"

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
typedef enum CLBlastStatusCode_ { CLBLAST_STATUSES(CLBlast) } CLBlastStatusCode;
typedef enum CLBlastLayout_ { CLBlastLayoutRowMajor = 101, CLBlastLayoutColMajor } CLBlastLayout;
typedef enum CLBlastTranspose_ {
  CLBlastTransposeNo = 111, CLBlastTransposeYes, CLBlastTransposeConjugate
} CLBlastTranspose;
typedef enum CLBlastTriangle_ { CLBlastTriangleUpper = 121, CLBlastTriangleLower } CLBlastTriangle;
typedef enum CLBlastDiagonal_ { CLBlastDiagonalNonUnit = 131, CLBlastDiagonalUnit } CLBlastDiagonal;
typedef enum CLBlastSide_ { CLBlastSideLeft = 141, CLBlastSideRight } CLBlastSide;
typedef enum CLBlastKernelMode_ {
  CLBlastKernelModeCrossCorrelation = 151, CLBlastKernelModeConvolution
} CLBlastKernelMode;
typedef enum CLBlastPrecision_ {
  CLBlastPrecisionHalf = 16, CLBlastPrecisionSingle = 32, CLBlastPrecisionDouble = 64,
  CLBlastPrecisionComplexSingle = 3232, CLBlastPrecisionComplexDouble = 6464
} CLBlastPrecision;

#define CLBLAST_ENUM(name) CLBlast##name
#define CLBLAST_DECLARE(P, T, Name, name, ...) \
  CLBlastStatusCode CLBlast##name(__VA_ARGS__, cl_command_queue* queue, cl_event* event);
/* The temporary buffer is not used. */
#define CLBLAST_DECLARE_GEMM(P, T) \
  CLBLAST_DECLARE(P, T, Gemm, P##gemm, CLBLAST_PRODUCT, CLBLAST_MM(T, T)) \
  CLBlastStatusCode CLBlast##P##gemmWithTempBuffer( \
      CLBLAST_PRODUCT, CLBLAST_MM(T, T), cl_command_queue* queue, cl_event* event, \
      cl_mem temp_buffer); \
  CLBlastStatusCode CLBlast##P##GemmTempBufferSize(CLBLAST_TEMP_SIZE, size_t* temp_buffer_size);
#include "clgemm_hide_letters.h"
CLBLAST_ROUTINES(CLBLAST_DECLARE, cl_float2, cl_double2)
CLBLAST_PRECISIONS(CLBLAST_DECLARE_GEMM, cl_float2, cl_double2)
#include "clgemm_restore_letters.h"
#undef CLBLAST_DECLARE_GEMM
#undef CLBLAST_DECLARE
#undef CLBLAST_ENUM

/** Lets go of every queue, context and program that calls have left behind. */
CLBlastStatusCode CLBlastClearCache(void);

/* These two check their arguments, and have no effect on what runs. */
CLBlastStatusCode CLBlastFillCache(cl_device_id device);
CLBlastStatusCode CLBlastOverrideParameters(
    cl_device_id device, const char* kernel_name, CLBlastPrecision precision, size_t num_parameters,
    const char** parameters_names, const size_t* parameters_values);
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif /* CLBLAST_CLBLAST_C_H_ */
