/* libclgemm: matrix products on OpenCL devices. This is the C interface (C99).
 *
 * Every function may be called from any thread. None prints, aborts or waits for your queue. */
#ifndef CLGEMM_CLGEMM_H
#define CLGEMM_CLGEMM_H

/* Any version from 1.2 will do. Unless the program has chosen, this is the one that OpenCL's
 * headers fall back on, but without their message in every file. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <clgemm/check.h>
#include <clgemm/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ---- */

/** Stores how many devices all platforms have, and the first `capacity` of them. */
clgemm_status clgemm_list_devices(size_t capacity, cl_device_id* devices, size_t* count);

/** Picks a device by its number in that list, as "cpu" or "gpu", or by part of its or its
 *  platform's name. A null `selector` means CLGEMM_DEVICE; without either, the best GPU is taken,
 *  else a CPU. */
clgemm_status clgemm_select_device(const char* selector, cl_device_id* device);

/** What the library knows of a device. The text is valid until this thread calls this again. */
clgemm_status clgemm_describe_device(cl_device_id device, const char** json);

/* ---- Handles ---- */

/** Runs work on one queue. It owns scratch memory and holds the programs built so far. */
typedef struct clgemm_handle_s* clgemm_handle;

/** Retains `queue`, which may be in order or out of order, and reads the environment and the
 *  tuning file. Fails if CLGEMM_F32_MATH is set to anything but strict, split or tf32. */
clgemm_status clgemm_create(cl_command_queue queue, clgemm_handle* handle);

/** Calls that are still in the queue finish as usual. A null handle is ignored. */
void clgemm_destroy(clgemm_handle handle);

/** Caps the handle's scratch memory; 0 forbids any. The default, which is also the most that it
 *  will use, is 1/16 of the device's memory, up to 1 GiB. */
clgemm_status clgemm_set_scratch_limit(clgemm_handle handle, uint64_t bytes);

typedef struct clgemm_statistics {
  size_t size;              /**< Set this to sizeof(clgemm_statistics). */
  uint64_t programs_built;  /**< From source. */
  uint64_t programs_loaded; /**< From the cache on disk. */
  double build_seconds;     /**< Spent on building, loading and proving programs. */
  uint64_t scratch_bytes;   /**< Held now. */
  uint64_t scratch_limit;
} clgemm_statistics;

clgemm_status clgemm_get_statistics(clgemm_handle handle, clgemm_statistics* statistics);

/* ---- Logs and reports ---- */

typedef int32_t clgemm_log_level;
enum {
  CLGEMM_LOG_ERROR = 1,   /**< A report: a program failed, or tuning is being ignored. */
  CLGEMM_LOG_WARNING = 2, /**< Something was worked around, such as a damaged cache entry. */
  CLGEMM_LOG_INFO = 3     /**< A program was built or loaded, or a race was held. */
};

/** Runs on the thread of the call that has something to say, and may call the library. */
typedef void (*clgemm_log_callback)(clgemm_log_level level, const char* message, void* user_data);

/** A null callback removes the present one. */
clgemm_status clgemm_set_log_callback(clgemm_handle handle, clgemm_log_callback callback,
                                      void* user_data);

/** Report number `index` (from 0) of the failed programs and the faults in the tuning file that
 * this handle has met, or null past the last. The text lives as long as the handle. */
const char* clgemm_get_report(clgemm_handle handle, size_t index);

/* ---- Matrices ---- */

/** A view of a batch of matrices in a buffer. Element (entry, row, col) is at
 *  offset + entry * batch_stride + row * row_stride + col * col_stride, counted in elements.
 *  Start from clgemm_row_major() or clgemm_col_major(), then change what differs. */
typedef struct clgemm_matrix {
  cl_mem buffer;
  clgemm_type type;
  uint32_t flags; /**< CLGEMM_CONJUGATE and the like, or 0. */
  int64_t offset;
  int64_t rows;
  int64_t cols;
  int64_t row_stride;
  int64_t col_stride;
  int64_t batch; /**< The number of matrices. An input with 1 serves every entry of C. */
  int64_t batch_stride;
  int64_t below, above; /**< With CLGEMM_BANDED: the diagonals on each side of the main one. */
  /** The byte of the buffer from which elements are counted, as for a tensor in a GGUF file. It is
   *  a multiple of an element's size; for blocks, of 2, or for MXFP4 of 1. */
  int64_t byte_offset;
  int64_t reserved[2]; /**< Leave these 0. */
} clgemm_matrix;

/** One matrix at offset 0. A leading dimension `ld` of 0 means no padding. The batch stride is set
 *  for matrices that follow one another. */
clgemm_matrix clgemm_row_major(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                               int64_t ld);
clgemm_matrix clgemm_col_major(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                               int64_t ld);

/** The same memory, with rows and columns exchanged. A lower triangle becomes an upper one. */
clgemm_matrix clgemm_transposed(clgemm_matrix matrix);

/* ---- GEMM ---- */

/** Factors for a matrix of fp8 or i8. Its element (row, col) stands for what is stored, times
 *  element (row / block_rows, col / block_cols) of `values`. A block's length along k is a multiple
 *  of 32, and the other is a power of two up to 256. Leave a length 0 if one scale serves that
 *  whole side, or if each row of A or column of B has its own. */
typedef struct clgemm_scales {
  const clgemm_matrix* values; /**< f32, with one element for each block. */
  int64_t block_rows, block_cols;
} clgemm_scales;

/** Zero means "not set" for each member but `size`. */
typedef struct clgemm_gemm_options {
  size_t size;               /**< Set this to sizeof(clgemm_gemm_options). */
  size_t wait_count;         /**< The call starts after these events. */
  const cl_event* wait_for;  /**< `wait_count` of them. */
  cl_event* done;            /**< Receives an event that covers the whole call. Release it. */
  cl_event* started;         /**< Receives the first launch's event, for profiling. Release it. */
  const clgemm_matrix* bias; /**< m x 1 (one per row) or 1 x n (one per column). */
  const char* plan;          /**< Forces a family or configuration: "tiled:tile_m=64,tile_n=32". */
  clgemm_activation activation;
  clgemm_f32_math f32_math; /**< Overrides CLGEMM_F32_MATH. It bears on f32 and c32 only. */
  /** Needed for fp8, and for i8 unless C is i32. */
  clgemm_scales a_scales, b_scales;
  /** These three have C's shape and type, which must be a real floating-point one. */
  const clgemm_matrix* gate;           /**< Multiplies what the activation gives. */
  const clgemm_matrix* residual;       /**< Is added after that. */
  const clgemm_matrix* pre_activation; /**< Receives what the activation is given. */
  /** A row or column of i32, one more than there are groups, of which there may be 4096. Rows
   *  offsets[g] up to offsets[g + 1] of A meet entry g of B's batch, of its scales' and of the
   *  bias's. C's other rows stay as they are. Only the device reads the offsets. It takes each as
   *  at least 0 and the one before, and at most m. */
  const clgemm_matrix* group_offsets;
} clgemm_gemm_options;

/** Enqueues C = activation(alpha * A * B + beta * C + bias); A is m x k, B k x n and C m x n.
 *  If one of them is f64, c32 or c64, all are. Otherwise A and B may differ, C is f32, f16 or bf16,
 *  and sums are f32. The bias has C's type or f32. Or else A and B are i8, C and the bias are i32,
 *  alpha and beta are whole numbers that fit i32, and all arithmetic wraps modulo 2^32.
 *  `options` may be null.
 *  After a failure no event is returned, and C is untouched unless the message says otherwise. */
clgemm_status clgemm_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                          const clgemm_gemm_options* options);

/** Tells what clgemm_gemm would do, without building or running anything: its plans, best first,
 *  with their launches and source, and why others were declined. A plan from the tuning file comes
 *  before all of the model's, and has the key "tuned_for". It fails where that call would, but null
 *  buffers count as aligned and large enough. The text is valid until this thread calls this
 *  again. */
clgemm_status clgemm_explain_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                                  const clgemm_matrix* b, clgemm_scalar beta,
                                  const clgemm_matrix* c, const clgemm_gemm_options* options,
                                  const char** json);

/** The same for a device that need not be there, and without OpenCL. `facts` is the text that
 *  clgemm_describe_device gave for it. The plans are the model's, and the buffers are ignored. The
 *  text is valid until this thread calls either function again. */
clgemm_status clgemm_explain_gemm_for(const char* facts, clgemm_scalar alpha,
                                      const clgemm_matrix* a, const clgemm_matrix* b,
                                      clgemm_scalar beta, const clgemm_matrix* c,
                                      const clgemm_gemm_options* options, const char** json);

/** The plan that ran this thread's latest successful call, in the form that `plan` accepts, or
 *  "none" if there was nothing to compute. Valid until this thread's next call. */
const char* clgemm_last_plan(void);

/* ---- Work that is done once ---- */

/** The arguments of one clgemm_gemm. */
typedef struct clgemm_gemm_call {
  clgemm_scalar alpha;
  const clgemm_matrix *a, *b;
  clgemm_scalar beta;
  const clgemm_matrix* c;
  const clgemm_gemm_options* options; /**< May be null. */
} clgemm_gemm_call;

/** Plans the calls, and builds and proves their programs, so that making them on this handle builds
 *  nothing. It touches no buffer or event, and null buffers count as aligned and large enough. All
 *  calls are checked before any is built, and an error's message starts as in "call 3: ". */
clgemm_status clgemm_build_ahead(clgemm_handle handle, size_t count, const clgemm_gemm_call* calls);

/** Enqueues a copy of `b`, which is k x n and may be a batch, into the layout that this device
 *  multiplies fastest by an A of type `activations`. `prepared` receives a view of the same type,
 *  shape and values in a new buffer, which you must release. It serves clgemm_gemm as B or,
 *  transposed, as A, beside any type, and with the scales of `b`. It may have CLGEMM_PANELS; then
 *  change nothing but `batch`, and `offset` by whole batch strides.
 *  `options` may be null. Its events are heeded, `f32_math` and `b_scales` tell of the products to
 *  come, and the rest is ignored. */
clgemm_status clgemm_prepare_weights(clgemm_handle handle, const clgemm_matrix* b,
                                     clgemm_type activations, const clgemm_gemm_options* options,
                                     clgemm_matrix* prepared);

#ifdef __cplusplus
}
#endif

#endif /* CLGEMM_CLGEMM_H */
