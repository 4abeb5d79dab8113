// As much of CUDA and cuBLAS as bench calls, on the host and for f32 alone. The device is named
// FAKE_CUDA_NAME. GEMM is slow, so that GEMV wins, and FAKE_CUDA_SPOIL names the one that is wrong.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

namespace {

constexpr int invalid_value = 7;
bool pointers_on_device = false;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

struct Matrix {
  const float* data;
  long long row_step, col_step, stride;
};

Matrix operand(const float* data, int op, int ld, long long stride) {
  return {data, op == 0 ? 1 : ld, op == 0 ? ld : 1, stride};
}

int multiply(std::string_view routine, int m, int n, int k, float alpha, Matrix a, Matrix b,
             float beta, float* c, long long row_step, long long col_step, long long stride,
             int batch) {
  const float error = variable("FAKE_CUDA_SPOIL") == routine ? 1 : 0;
  for (int entry = 0; entry < batch; ++entry, a.data += a.stride, b.data += b.stride, c += stride) {
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j < n; ++j) {
        float sum = error;
        for (int l = 0; l < k; ++l)
          sum += a.data[i * a.row_step + l * a.col_step] * b.data[l * b.row_step + j * b.col_step];
        float& element = c[i * row_step + j * col_step];
        element = alpha * sum + (beta == 0 ? 0 : beta * element);
      }
    }
  }
  return 0;
}

template <class T>
int answer(T* place, T value) {
  *place = value;
  return 0;
}

int copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return 0;
}

}  // namespace

extern "C" {

int cuInit(unsigned) { return 0; }
int cuDeviceGetCount(int* count) { return answer(count, 1); }
int cuDeviceGet(int* device, int) { return answer(device, 0); }
int cuDeviceGetName(char* name, int size, int) {
  return std::snprintf(name, size, "%s", variable("FAKE_CUDA_NAME").data()) < 0 ? 1 : 0;
}
int cuDevicePrimaryCtxRetain(void**, int) { return 0; }
int cuCtxSetCurrent(void*) { return 0; }
int cuCtxSynchronize() { return 0; }
int cuMemAlloc_v2(void** memory, std::size_t bytes) { return answer(memory, std::malloc(bytes)); }
int cuMemFree_v2(void* memory) {
  std::free(memory);
  return 0;
}
int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t bytes) { return copy(to, from, bytes); }
int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t bytes) { return copy(to, from, bytes); }

/// A second handle is refused.
int cublasCreate_v2(void**) {
  static int handles = 0;
  return handles++;
}
int cublasSetMathMode(void*, int) { return 0; }
int cublasSetPointerMode_v2(void*, int mode) { return answer(&pointers_on_device, mode == 1); }
int cublasGetVersion_v2(void*, int* version) { return answer(version, 130102); }

int cublasGemmStridedBatchedEx(void*, int op_a, int op_b, int m, int n, int k, const float* alpha,
                               const float* a, int, int lda, long long stride_a, const float* b,
                               int, int ldb, long long stride_b, const float* beta, float* c, int,
                               int ldc, long long stride_c, int batch, int, int) {
  if (lda < (op_a == 0 ? m : k) || ldb < (op_b == 0 ? k : n) || ldc < m) return invalid_value;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return multiply("gemm", m, n, k, *alpha, operand(a, op_a, lda, stride_a),
                  operand(b, op_b, ldb, stride_b), *beta, c, 1, ldc, stride_c, batch);
}

int cublasGemmEx(void* handle, int op_a, int op_b, int m, int n, int k, const float* alpha,
                 const float* a, int, int lda, const float* b, int, int ldb, const float* beta,
                 float* c, int, int ldc, int, int) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, 0, lda, 0, b, 0, ldb, 0,
                                    beta, c, 0, ldc, 0, 1, 0, 0);
}

int cublasSgemvStridedBatched(void*, int op, int rows, int cols, const float* alpha, const float* a,
                              int lda, long long stride_a, const float* x, int x_step,
                              long long stride_x, const float* beta, float* y, int y_step,
                              long long stride_y, int batch) {
  if (lda < rows) return invalid_value;
  return multiply("gemv", op == 0 ? rows : cols, 1, op == 0 ? cols : rows, *alpha,
                  operand(a, op, lda, stride_a), {x, x_step, 0, stride_x}, *beta, y, y_step, 0,
                  stride_y, batch);
}

/// It refuses values that would bend a timing.
int cublasSscal_v2(void*, int n, const float* alpha, float* x, int) {
  for (int i = 0; i < n; ++i) {
    x[i] *= *alpha;
    if (!std::isnormal(x[i])) return invalid_value;
  }
  return 0;
}

/// It refuses a result on the host, for which cuBLAS would wait.
int cublasIsamax_v2(void*, int n, const float* x, int, int* result) {
  if (!pointers_on_device) return invalid_value;
  const auto smaller = [](float one, float other) { return std::abs(one) < std::abs(other); };
  return answer(result, static_cast<int>(std::max_element(x, x + n, smaller) - x) + 1);
}

int cublasSgemv_v2(void* handle, int op, int rows, int cols, const float* alpha, const float* a,
                   int lda, const float* x, int x_step, const float* beta, float* y, int y_step) {
  return cublasSgemvStridedBatched(handle, op, rows, cols, alpha, a, lda, 0, x, x_step, 0, beta, y,
                                   y_step, 0, 1);
}
}
