// As much of CUDA, cuBLAS and cuBLASLt as bench calls, on the host. The device is named
// FAKE_CUDA_NAME. GEMM is slow, so that GEMV and the grouped call win, and FAKE_CUDA_SPOIL names
// the one that is wrong. With FAKE_CUDA_COLD, GEMM refuses the matrix that it has just read.
#include "core/host_matrix.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>
#include <thread>
#include <utility>

namespace {

using clgemm::Index;
using clgemm::Type;

constexpr int invalid_value = 7, not_supported = 15;
bool pointers_on_device = false;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Type type_of(int code) {
  return std::map<int, Type>{
      {0, Type::f32}, {2, Type::f16}, {14, Type::bf16}, {28, Type::e4m3}, {29, Type::e5m2}}
      .at(code);
}

struct Matrix {
  const void* data;
  Index row_step, col_step, stride;
  int type = 0;
};

Matrix operand(const void* data, int op, Index ld, Index stride, int type = 0) {
  return {data, op == 0 ? 1 : ld, op == 0 ? ld : 1, stride, type};
}

/// `scale` gives the factor of a term.
template <class Scale>
int multiply(std::string_view routine, Index m, Index n, Index k, float alpha, Matrix a, Matrix b,
             float beta, Matrix c, int batch, Scale scale) {
  const float error = variable("FAKE_CUDA_SPOIL") == routine ? 1 : 0;
  const Type of_a = type_of(a.type), of_b = type_of(b.type), of_c = type_of(c.type);
  for (int entry = 0; entry < batch; ++entry) {
    const auto index = [&](const Matrix& of, Index row, Index col) {
      return entry * of.stride + row * of.row_step + col * of.col_step;
    };
    for (Index i = 0; i < m; ++i) {
      for (Index j = 0; j < n; ++j) {
        clgemm::Scalar sum = error;
        for (Index l = 0; l < k; ++l) {
          sum += clgemm::load_element(of_a, a.data, index(a, i, l)) *
                 clgemm::load_element(of_b, b.data, index(b, l, j)) * scale(i, j, l);
        }
        sum *= alpha;
        if (beta != 0) sum += double{beta} * clgemm::load_element(of_c, c.data, index(c, i, j));
        clgemm::store_element(of_c, const_cast<void*>(c.data), index(c, i, j), sum);
      }
    }
  }
  return 0;
}

double unscaled(Index, Index, Index) { return 1; }

struct LtLayout {
  int type;
  Index rows, cols, ld;
};

/// The bits of each that is set.
using Attributes = std::map<int, std::uint64_t>;

int set(Attributes* all, int attribute, const void* value, std::size_t bytes) {
  std::memcpy(&(*all)[attribute], value, bytes);
  return 0;
}

/// Of A (0) or B (1), by the layouts in cuBLAS's manual.
double scale_of(Attributes& operation, int side, Index lines, Index k, Index line, Index step) {
  const float* values = nullptr;
  std::memcpy(static_cast<void*>(&values), &operation[17 + side], sizeof(std::uint64_t));
  if (values == nullptr) return 1;
  switch (operation[31 + side]) {
    case 0: return values[0];
    case 3: return values[line];
    case 4: return values[step / 128 * lines + line];
    case 5: return values[line / 128 * ((k + 511) / 512 * 4) + step / 128];
    default: return NAN;
  }
}

template <class T>
int destroy(T* object) {
  delete object;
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
                               const void* a, int a_type, int lda, long long stride_a,
                               const void* b, int b_type, int ldb, long long stride_b,
                               const float* beta, void* c, int c_type, int ldc, long long stride_c,
                               int batch, int, int) {
  static const void* last = nullptr;
  if (std::exchange(last, a) == a && !variable("FAKE_CUDA_COLD").empty()) return invalid_value;
  if (lda < (op_a == 0 ? m : k) || ldb < (op_b == 0 ? k : n) || ldc < m) return invalid_value;
  if (a_type != b_type || a_type < 0) return not_supported;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return multiply("gemm", m, n, k, *alpha, operand(a, op_a, lda, stride_a, a_type),
                  operand(b, op_b, ldb, stride_b, b_type), *beta, {c, 1, ldc, stride_c, c_type},
                  batch, unscaled);
}

int cublasGemmEx(void* handle, int op_a, int op_b, int m, int n, int k, const float* alpha,
                 const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                 const float* beta, void* c, int c_type, int ldc, int, int) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b,
                                    b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, 0, 0);
}

int cublasGemmGroupedBatchedEx(void*, const int* op_a, const int* op_b, const int* m, const int* n,
                               const int* k, const float* alpha, const void* const* a, int a_type,
                               const int* lda, const void* const* b, int b_type, const int* ldb,
                               const float* beta, void* const* c, int c_type, const int* ldc,
                               int groups, const int* sizes, int) {
  for (int g = 0; g < groups; ++g) {
    if (sizes[g] != 1) return not_supported;
    multiply("grouped", m[g], n[g], k[g], alpha[g], operand(a[g], op_a[g], lda[g], 0, a_type),
             operand(b[g], op_b[g], ldb[g], 0, b_type), beta[g], {c[g], 1, ldc[g], 0, c_type}, 1,
             unscaled);
  }
  return 0;
}

int cublasLtCreate(void**) { return 0; }
int cublasLtMatmulDescCreate(Attributes** made, int, int) { return answer(made, new Attributes); }
int cublasLtMatmulDescDestroy(Attributes* old) { return destroy(old); }
int cublasLtMatmulDescSetAttribute(Attributes* of, int which, const void* value,
                                   std::size_t bytes) {
  return set(of, which, value, bytes);
}
int cublasLtMatmulPreferenceCreate(Attributes** made) { return answer(made, new Attributes); }
int cublasLtMatmulPreferenceDestroy(Attributes* old) { return destroy(old); }
int cublasLtMatmulPreferenceSetAttribute(Attributes* of, int which, const void* value,
                                         std::size_t bytes) {
  return set(of, which, value, bytes);
}
int cublasLtMatrixLayoutCreate(LtLayout** made, int type, Index rows, Index cols, Index ld) {
  return answer(made, new LtLayout{type, rows, cols, ld});
}
int cublasLtMatrixLayoutDestroy(LtLayout* old) { return destroy(old); }

/// There are two, of 96 bytes each, and the first is slow. Fast accumulation is refused.
int cublasLtMatmulAlgoGetHeuristic(void*, Attributes* operation, const LtLayout* a, const LtLayout*,
                                   const LtLayout*, const LtLayout*, Attributes*, int,
                                   unsigned char* algorithms, int* count) {
  if ((*operation)[3] != 1 || (*operation)[4] != 0 || (*operation)[25] != 0 || a->ld % 16 != 0)
    return not_supported;
  algorithms[0] = 100, algorithms[96] = 0;
  return answer(count, 2);
}

int cublasLtMatmul(void*, Attributes* operation, const float* alpha, const void* a,
                   const LtLayout* of_a, const void* b, const LtLayout* of_b, const float* beta,
                   const void*, const LtLayout*, void* d, const LtLayout* of_d,
                   const unsigned char* algorithm, void*, std::size_t, void*) {
  std::this_thread::sleep_for(std::chrono::milliseconds(*algorithm));
  const Index m = of_d->rows, n = of_d->cols, k = of_a->rows;
  return multiply("lt", m, n, k, *alpha, operand(a, 1, of_a->ld, 0, of_a->type),
                  operand(b, 0, of_b->ld, 0, of_b->type), *beta, {d, 1, of_d->ld, 0, of_d->type}, 1,
                  [&](Index i, Index j, Index l) {
                    return scale_of(*operation, 0, m, k, i, l) *
                           scale_of(*operation, 1, n, k, j, l);
                  });
}

int cublasSgemvStridedBatched(void*, int op, int rows, int cols, const float* alpha, const float* a,
                              int lda, long long stride_a, const float* x, int x_step,
                              long long stride_x, const float* beta, float* y, int y_step,
                              long long stride_y, int batch) {
  if (lda < rows) return invalid_value;
  return multiply("gemv", op == 0 ? rows : cols, 1, op == 0 ? cols : rows, *alpha,
                  operand(a, op, lda, stride_a), {x, x_step, 0, stride_x}, *beta,
                  {y, y_step, 0, stride_y}, batch, unscaled);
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
