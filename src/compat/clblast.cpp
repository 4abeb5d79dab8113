// libclblast.so: the routines, in C and in C++.
#include "compat/adapters.hpp"
#include "compat/registry.hpp"

#include <clblast.h>
#include <clblast_c.h>

using namespace clgemm::compat;

namespace {

// Our enums are in CLBlast's order.
#define TRANSLATE(Theirs, Ours, first, count)                                                      \
  Ours the(clblast::Theirs value) { return counted<Ours>(static_cast<int>(value), first, count); } \
  Ours the(CLBlast##Theirs value) { return counted<Ours>(value, first, count); }
TRANSLATE(Layout, Layout, CLBlastLayoutRowMajor, 2)
TRANSLATE(Transpose, Op, CLBlastTransposeNo, 3)
TRANSLATE(Triangle, Triangle, CLBlastTriangleUpper, 2)
TRANSLATE(Diagonal, Diagonal, CLBlastDiagonalNonUnit, 2)
TRANSLATE(Side, Side, CLBlastSideLeft, 2)
TRANSLATE(KernelMode, bool, CLBlastKernelModeCrossCorrelation, 2)

template <class T>
std::span<const T> list(const T* items, Size count) {
  require(count == 0 || items != nullptr, CL_INVALID_VALUE);
  return {items, count};
}

template <class T>
Scalars scalars_of(const T* items, Size count) {
  Scalars all;
  all.reserve(count);
  for (const T& item : list(items, count)) all.push_back(clgemm::compat::the(item));
  return all;
}

Offsets offsets_of(const Size* items, Size count) {
  const std::span given = list(items, count);
  return {given.begin(), given.end()};
}

Call call_on(clgemm_type type, const cl_command_queue* queue, cl_event* event) {
  require(queue != nullptr && *queue != nullptr, CL_INVALID_COMMAND_QUEUE);
  return {Dialect::clblast, type, *queue, {}, event};
}

/// No buffer is needed. One element, and not none, because OpenCL cannot make an empty buffer.
template <class Status, class T>
Status temp_buffer_size_for(const cl_command_queue* queue, Size* bytes) {
  return guarded<Status>([&] {
    call_on({}, queue, nullptr);
    require(bytes != nullptr, CL_INVALID_VALUE);
    *bytes = sizeof(T);
  });
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define AT(v) Place{v##_buffer, v##_offset}
#define RESULT(v, name) AT(v)
#define LIST(name) scalars_of(name, batch_count)
#define VECTORS(v) \
  Vector{v##_buffer, 0, static_cast<std::int64_t>(v##_inc)}, offsets_of(v##_offsets, batch_count)
#define MATRICES(v) Matrix{v##_buffer, 0, v##_ld}, offsets_of(v##_offsets, batch_count)
#define AXIS(image, h) Axis{image, kernel_##h, pad_##h, stride_##h, dilation_##h}
#define WINDOW Window{the(kernel_mode), channels, AXIS(height, h), AXIS(width, w)}

#define ADAPT_Sum sum(call, n, AT(result), VECTOR(x))
#define ADAPT_Amin SEARCH(clgemm_iamin)
#define ADAPT_Max SEARCH(clgemm_imax)
#define ADAPT_Min SEARCH(clgemm_imin)
#define ADAPT_Had had(call, n, the(alpha), XY, the(beta), VECTOR(z))
#define ADAPT_Omatcopy \
  omatcopy(call, the(layout), the(a_transpose), m, n, the(alpha), DENSE(a), DENSE(b))
#define ADAPT_Im2col im2col(call, WINDOW, AT(im), AT(col))
#define ADAPT_Col2im col2im(call, WINDOW, AT(col), AT(im))
#define ADAPT_Convgemm \
  convgemm(call, WINDOW, num_kernels, batch_count, AT(im), AT(kernel), AT(result))
#define ADAPT_AxpyBatched axpy_list(call, n, LIST(alphas), VECTORS(x), VECTORS(y))
#define ADAPT_GemmBatched \
  gemm_list(call, PRODUCT, LIST(alphas), MATRICES(a), MATRICES(b), LIST(betas), MATRICES(c))
#define ADAPT_GemmStridedBatched \
  gemm_strided(call, PRODUCT, the(alpha), DENSE(a), a_stride, DENSE(b), b_stride, the(beta), \
               DENSE(c), c_stride, batch_count)

#define QUEUE cl_command_queue* queue, cl_event* event
#define BODY(Status, P, Name) { \
    return guarded<Status>([&] { \
      const Call call = call_on(type_##P, queue, event); \
      ADAPT_##Name; \
    }); \
  }
// The size of the temporary buffer depends on none of its many parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

#define CLBLAST_ENUM(name) CLBlast##name
#define DEFINE_C(P, T, Name, name, ...) \
  CLBlastStatusCode CLBlast##name(__VA_ARGS__, QUEUE) BODY(CLBlastStatusCode, P, Name)
#define DEFINE_C_GEMM(P, T) \
  DEFINE_C(P, T, Gemm, P##gemm, CLBLAST_PRODUCT, CLBLAST_MM(T, T)) \
  CLBlastStatusCode CLBlast##P##gemmWithTempBuffer(CLBLAST_PRODUCT, CLBLAST_MM(T, T), QUEUE, cl_mem) \
    BODY(CLBlastStatusCode, P, Gemm) \
  CLBlastStatusCode CLBlast##P##GemmTempBufferSize(CLBLAST_TEMP_SIZE, size_t* temp_buffer_size) { \
    return temp_buffer_size_for<CLBlastStatusCode, T>(queue, temp_buffer_size); \
  }
CLBLAST_ROUTINES(DEFINE_C, cl_float2, cl_double2)
CLBLAST_PRECISIONS(DEFINE_C_GEMM, cl_float2, cl_double2)
#undef CLBLAST_ENUM

#define CLBLAST_ENUM(name) clblast::name
#define DEFINE_CXX(P, T, Name, name, ...) \
  template <> clblast::StatusCode clblast::Name<T>(__VA_ARGS__, QUEUE) BODY(StatusCode, P, Name)
#define DEFINE_CXX_GEMM(P, T) \
  template <> clblast::StatusCode clblast::Gemm<T>(CLBLAST_PRODUCT, CLBLAST_MM(T, T), QUEUE, cl_mem) \
    BODY(StatusCode, P, Gemm) \
  template <> \
  clblast::StatusCode clblast::GemmTempBufferSize<T>(CLBLAST_TEMP_SIZE, size_t& temp_buffer_size) { \
    return temp_buffer_size_for<StatusCode, T>(queue, &temp_buffer_size); \
  }
CLBLAST_ROUTINES(DEFINE_CXX, std::complex<float>, std::complex<double>)
CLBLAST_PRECISIONS(DEFINE_CXX_GEMM, std::complex<float>, std::complex<double>)
// NOLINTEND(misc-unused-parameters)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

CLBlastStatusCode CLBlastClearCache() { return guarded<CLBlastStatusCode>(forget_handles); }

clblast::StatusCode clblast::ClearCache() { return guarded<StatusCode>(forget_handles); }
