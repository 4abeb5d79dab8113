/* Test your own matrix products: a reference, a comparison and a diagnosis, on arrays in host
 * memory. This header does not need OpenCL, and its functions need no device and no handle. */
#ifndef CLGEMM_CHECK_H
#define CLGEMM_CHECK_H

#include <clgemm/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A view of a batch of matrices in host memory. Element (entry, row, col) is at
 *  offset + entry * batch_stride + row * row_stride + col * col_stride, counted in elements.
 *  Start from clgemm_host_row_major() or clgemm_host_col_major(), then change what differs. */
typedef struct clgemm_host_array {
  const void* data; /**< Only clgemm_reference_gemm() writes here, and only to its outputs. */
  size_t bytes;     /**< At `data`, so that a view that leaves them is refused. 0 if not known. */
  clgemm_type type;
  uint32_t flags; /**< CLGEMM_CONJUGATE, or 0. */
  int64_t offset;
  int64_t rows, cols;
  int64_t row_stride, col_stride;
  int64_t batch, batch_stride; /**< An input with a batch of 1 serves every entry of C. */
  int64_t reserved[3];         /**< Leave these 0. */
} clgemm_host_array;

/** One matrix. A leading dimension `ld` of 0 means no padding. The batch stride is set for matrices
 *  that follow one another. */
clgemm_host_array clgemm_host_row_major(const void* data, clgemm_type type, int64_t rows,
                                        int64_t cols, int64_t ld);
clgemm_host_array clgemm_host_col_major(const void* data, clgemm_type type, int64_t rows,
                                        int64_t cols, int64_t ld);

/** The same memory, with rows and columns exchanged. */
clgemm_host_array clgemm_host_transposed(clgemm_host_array array);

/** As clgemm_scales: element (row, col) of A or B stands for what is stored, times element
 *  (row / block_rows, col / block_cols) of `values`. */
typedef struct clgemm_host_scales {
  const clgemm_host_array* values;
  int64_t block_rows, block_cols;
} clgemm_host_scales;

/** Zero means "not set" for each member but `size`. */
typedef struct clgemm_check_options {
  size_t size; /**< Set this to sizeof(clgemm_check_options). */
  /** C as it was before the product. A check needs it unless beta is 0, and even then uses it to
   *  recognise what was left unwritten. */
  const clgemm_host_array* initial_c;
  const clgemm_host_array* bias; /**< m x 1 (one per row) or 1 x n (one per column). */
  clgemm_activation activation;
  clgemm_f32_math f32_math; /**< The arithmetic to allow for in f32 and c32. By default, strict. */
  /** The rest are as in clgemm_gemm_options. */
  clgemm_host_scales a_scales, b_scales;
  const clgemm_host_array* gate;
  const clgemm_host_array* residual;
  /** A second output: clgemm_reference_gemm() writes it, and the checks judge it. */
  const clgemm_host_array* pre_activation;
  /** Offsets that fall, or leave the rows of C, are an error. A row in no group must be as the
   *  initial C has it. It is not judged without one, nor in the pre-activation. */
  const clgemm_host_array* group_offsets;
} clgemm_check_options;

/** What explains a wrong result. Later versions may add to these. */
typedef int32_t clgemm_cause_id;
enum {
  CLGEMM_CAUSE_SWAPPED_OPERANDS = 1, /**< B * A. */
  CLGEMM_CAUSE_TRANSPOSED = 2,       /**< A, B or the result transposed. */
  CLGEMM_CAUSE_LAYOUT = 3,           /**< Matrices read or written in the other order. */
  CLGEMM_CAUSE_UNWRITTEN = 4,        /**< Parts left at zero, NaN or their initial value. */
  CLGEMM_CAUSE_SHORT_SUM = 5,        /**< A sum over only part of k. */
  CLGEMM_CAUSE_SCALED = 6,           /**< A factor on all of C, or on each line or block. */
  CLGEMM_CAUSE_SHIFTED = 7,          /**< An offset or a wrong leading dimension. */
  CLGEMM_CAUSE_PATTERN = 8,          /**< Errors that repeat, or lie on the edges of tiles. */
  CLGEMM_CAUSE_LOW_PRECISION = 9,    /**< Inputs or sums in f16, bf16, tf32 or 8 bits. */
  CLGEMM_CAUSE_UNEXPLAINED = 10,     /**< None of the others. */
  CLGEMM_CAUSE_EPILOGUE = 11,        /**< Bias, beta, activation, gate or residual misapplied. */
  CLGEMM_CAUSE_REPEATED_TERMS = 12,  /**< Terms of the sum used twice. */
  CLGEMM_CAUSE_NIBBLE_ORDER = 13,    /**< A block's codes unpacked in the wrong order. */
  CLGEMM_CAUSE_ZERO_POINT = 14,      /**< A block's zero point or minimum missing or wrong. */
  CLGEMM_CAUSE_SCALES = 15,          /**< Scales left out, or taken along the wrong axis. */
  CLGEMM_CAUSE_SATURATION = 16,      /**< Sums that saturate, wrap or overflow in 16 bits. */
  CLGEMM_CAUSE_WRONG_GROUP = 17      /**< Rows that met another group's weights. */
};

typedef struct clgemm_cause {
  clgemm_cause_id id;
  const char* name;     /**< "swapped-operands", and so on. */
  double share;         /**< Of the wrong elements, that it explains: from 0 to 1. */
  const char* evidence; /**< What the numbers show. */
  const char* advice;   /**< What to look at in the kernel. */
} clgemm_cause;

/** One element of a result beside its reference value. */
typedef struct clgemm_comparison {
  int64_t entry, row, col;
  clgemm_scalar got, expected;
  double error; /**< Infinite if one side is not finite and the other does not match it. */
  double bound; /**< The largest error that rounding can explain. */
} clgemm_comparison;

/** The library makes these, and later versions may add members at the end. */
typedef struct clgemm_check_report {
  int32_t right;           /**< 1 if every element passed, and 0 if it is wrong or undecided. */
  int64_t rows;            /**< In all entries of the batch. */
  int64_t rows_recomputed; /**< All of them. */
  int64_t rows_unchecked;  /**< 0. */
  int64_t wrong;           /**< Elements. */
  double relative_error;   /**< In the Frobenius norm. */
  clgemm_comparison worst; /**< The largest error relative to its bound. */
  size_t mismatch_count;
  const clgemm_comparison* mismatches; /**< The first 20 by entry, row and column. */
  size_t cause_count;
  const clgemm_cause* causes; /**< The likeliest first. None for a right result. */
  const char* text;           /**< All of it for people, with a map of the errors. */
  const char* json;           /**< And for programs: {"check", "causes", "map"}. */
  /** 1 if the check cannot tell: the errors exceed 1% of the product, yet rounding can cause them
   *  on this data. No element counts as wrong then, and the one cause is "unexplained". */
  int32_t undecided;
  /** 1 if all of the above is about the pre-activation. C then has no wrong element. */
  int32_t of_pre_activation;
} clgemm_check_report;

/** Computes C = activation(alpha * A * B + beta * C + bias) * gate + residual in higher precision,
 * and rounds it once. Shapes and types follow the rules of clgemm_gemm(). If the options have an
 * initial C, beta scales that instead. C may overlap the inputs. After a failure it is untouched.
 * `options` may be null. */
clgemm_status clgemm_reference_gemm(clgemm_scalar alpha, const clgemm_host_array* a,
                                    const clgemm_host_array* b, clgemm_scalar beta,
                                    const clgemm_host_array* c,
                                    const clgemm_check_options* options);

/** Judges whether C is that product, up to rounding, and explains it if it is not.
 *  A wrong result is no failure: see the report, and destroy it. After a failure it is null. */
clgemm_status clgemm_check_gemm(clgemm_scalar alpha, const clgemm_host_array* a,
                                const clgemm_host_array* b, clgemm_scalar beta,
                                const clgemm_host_array* c, const clgemm_check_options* options,
                                const clgemm_check_report** report);

/** The same verdict, without the time that causes and a map take. */
clgemm_status clgemm_compare_gemm(clgemm_scalar alpha, const clgemm_host_array* a,
                                  const clgemm_host_array* b, clgemm_scalar beta,
                                  const clgemm_host_array* c, const clgemm_check_options* options,
                                  const clgemm_check_report** report);

/** Frees the report and all that it points to. A null report is ignored. */
void clgemm_destroy_check_report(const clgemm_check_report* report);

#ifdef __cplusplus
}
#endif

#endif /* CLGEMM_CHECK_H */
