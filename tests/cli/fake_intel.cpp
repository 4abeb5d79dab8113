// As much of MKL and oneDNN as bench calls for real products, computed element by element. MKL's
// plain GEMM is slow, so that its other ways win. oneDNN has a kernel only for a C that lies by
// rows, and none for f16: its reference implementation, which must not run, aborts. The two
// share a count of threads, as libraries on one OpenMP do, and oneDNN aborts on a single one.
#include "core/host_matrix.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

namespace {

using namespace clgemm;

struct Matrix {
  double at(Index entry, Index row, Index col) const {
    const Layout all = layout.broadcast(layout.rows, layout.cols, layout.batch);
    const double value = load_element(type, data, all.index(entry, row, col)).real();
    return is_unsigned && value < 0 ? value + 256 : value;
  }

  Type type = Type::f32;
  Layout layout;
  void* data = nullptr;
  bool is_unsigned = false;
};

struct Epilogue {
  float beta = 0;
  bool has_relu = false;
};

void multiply(double alpha, const Matrix& a, const Matrix& b, const Matrix& c, Epilogue epilogue,
              const Matrix& bias = {}) {
  for (Index entry = 0; entry < c.layout.batch; ++entry) {
    for (Index i = 0; i < c.layout.rows; ++i) {
      for (Index j = 0; j < c.layout.cols; ++j) {
        double sum = bias.data != nullptr ? bias.at(entry, i, j) : 0;
        for (Index l = 0; l < a.layout.cols; ++l)
          sum += alpha * a.at(entry, i, l) * b.at(entry, l, j);
        if (epilogue.beta != 0) sum += epilogue.beta * c.at(entry, i, j);
        if (epilogue.has_relu) sum = std::max(sum, 0.0);
        if (c.type == Type::i32) sum = std::min<double>(sum, INT32_MAX);
        store_element(c.type, c.data, c.layout.index(entry, i, j), sum);
      }
    }
  }
}

constexpr int plain = 111;

constexpr int all_threads = 2;
/// More than any machine has cores. On so many, oneDNN is slow.
constexpr int crowd = 4096;
const bool is_crowded = std::getenv("FAKE_OPENMP_IS_CROWDED") != nullptr;
int shared_threads = is_crowded ? crowd : all_threads;

Matrix by_columns(Type type, void* data, int op, Index rows, Index cols, Index ld, Index batch = 1,
                  Index stride = 0) {
  return {type, {rows, cols, op == plain ? 1 : ld, op == plain ? ld : 1, 0, batch, stride}, data};
}

struct Primitive {
  Epilogue epilogue;
  bool is_reference;
};

template <class Object>
int create(Object** made, Object value = {}) {
  *made = new Object(value);
  return 0;
}

template <class Object>
int destroy(Object* object) {
  delete object;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void MKL_Get_Version_String(char* text, int size) {
  std::snprintf(text, size, "Intel(R) oneAPI Math Kernel Library Version 2031.4-Product Build 1");
}
struct MklVersion {
  int major, minor, update;
  const char *status, *build, *processor, *platform;
};
void MKL_Get_Version(MklVersion* version) { *version = {2031, 0, 4, "", "", "abacuses", ""}; }
int MKL_Get_Max_Threads() {
  if (std::getenv("FAKE_MKL_IS_INCOMPLETE") != nullptr) std::_Exit(2);
  return all_threads;
}
void MKL_Set_Dynamic(int) {}
void MKL_Set_Num_Threads(int count) { shared_threads = count; }
int omp_get_max_threads() { return shared_threads; }
void omp_set_num_threads(int count) { shared_threads = count; }

void cblas_sgemm_batch_strided(int, int op_a, int op_b, int m, int n, int k, float alpha, void* a,
                               int lda, int stride_a, void* b, int ldb, int stride_b, float beta,
                               void* c, int ldc, int stride_c, int batch) {
  if (batch > 1 && (stride_a == 0 || stride_b == 0)) std::puts("Intel oneMKL ERROR");
  multiply(alpha, by_columns(Type::f32, a, op_a, m, k, lda, batch, stride_a),
           by_columns(Type::f32, b, op_b, k, n, ldb, batch, stride_b),
           by_columns(Type::f32, c, plain, m, n, ldc, batch, stride_c), {beta});
}
void cblas_sgemm(int order, int op_a, int op_b, int m, int n, int k, float alpha, void* a, int lda,
                 void* b, int ldb, float beta, void* c, int ldc) {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  cblas_sgemm_batch_strided(order, op_a, op_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc,
                            0, 1);
}
void cblas_gemm_bf16bf16f32(int, int op_a, int op_b, int m, int n, int k, float alpha, void* a,
                            int lda, void* b, int ldb, float beta, void* c, int ldc) {
  multiply(alpha, by_columns(Type::bf16, a, op_a, m, k, lda),
           by_columns(Type::bf16, b, op_b, k, n, ldb), by_columns(Type::f32, c, plain, m, n, ldc),
           {beta});
}
void cblas_gemm_s8u8s32(int, int op_a, int op_b, int, int m, int n, int k, float alpha, void* a,
                        int lda, char offset_a, void* b, int ldb, char offset_b, float beta,
                        void* c, int ldc, const int* offset_c) {
  if (offset_a != 0 || offset_b != 0 || *offset_c != 0) return;
  Matrix right = by_columns(Type::i8, b, op_b, k, n, ldb);
  right.is_unsigned = true;
  multiply(alpha, by_columns(Type::i8, a, op_a, m, k, lda), right,
           by_columns(Type::i32, c, plain, m, n, ldc), {beta});
}

const int* dnnl_version() {
  static constexpr int version[]{3, 45, 6};
  return version;
}
std::size_t dnnl_engine_get_count(int) { return 1; }
int dnnl_engine_create(void**, int, std::size_t) { return 0; }
int dnnl_stream_create(void**, void*, unsigned) { return 0; }
int dnnl_stream_wait(void*) { return 0; }

int dnnl_memory_desc_create_with_strides(Matrix** made, int axes, const Index* sizes, int type,
                                         const Index* strides) {
  const auto last = [&](const Index* of, int i) { return i <= axes ? of[axes - i] : 1; };
  constexpr Type types[]{Type::f16, Type::bf16, Type::f32, Type::i32, Type::i8};
  return create(made, {types[type - 1],
                       {last(sizes, 2), last(sizes, 1), last(strides, 2), last(strides, 1), 0,
                        last(sizes, 3), last(strides, 3)}});
}
int dnnl_memory_create(Matrix** made, const Matrix* like, void*, void* data) {
  return create(made, {like->type, like->layout, data});
}
int dnnl_post_ops_create(Epilogue** made) { return create(made); }
int dnnl_post_ops_append_sum(Epilogue* steps, float beta, int, int) {
  steps->beta = beta;
  return 0;
}
int dnnl_post_ops_append_eltwise(Epilogue* steps, int algorithm, float, float) {
  steps->has_relu = algorithm == 0x20;
  return 0;
}
int dnnl_primitive_attr_create(Epilogue** made) { return create(made); }
int dnnl_primitive_attr_set_post_ops(Epilogue* attributes, const Epilogue* steps) {
  *attributes = *steps;
  return 0;
}
int dnnl_primitive_attr_set_scales_mask(Epilogue*, int, int) { return 0; }
int dnnl_matmul_primitive_desc_create(Primitive** made, void*, const Matrix* a, void*, void*,
                                      const Matrix* c, const Epilogue* attributes) {
  return create(made, {*attributes, a->type == Type::f16 || c->layout.col_stride != 1});
}
int dnnl_primitive_desc_query(const Primitive* primitive, int, int, const char** name) {
  *name = primitive->is_reference ? "ref:any" : "brg_matmul";
  return 0;
}
int dnnl_primitive_create(Primitive** made, const Primitive* like) { return create(made, *like); }

struct DnnlArgument {
  int role;
  const Matrix* memory;
};
int dnnl_primitive_execute(const Primitive* primitive, void*, int count,
                           const DnnlArgument* arguments) {
  if (primitive->is_reference || shared_threads < all_threads) std::abort();
  if (shared_threads == crowd) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::map<int, Matrix> given;
  for (const auto& [role, memory] : std::span(arguments, count)) given[role] = *memory;
  constexpr int source = 1, destination = 17, weights = 33, bias = 41, scale = 4097;
  multiply(given.contains(scale) ? given[scale].at(0, 0, 0) : 1, given[source], given[weights],
           given[destination], primitive->epilogue, given[bias]);
  return 0;
}
int dnnl_sgemm(char op_a, char op_b, Index m, Index n, Index k, float alpha, void* a, Index lda,
               void* b, Index ldb, float beta, void* c, Index ldc) {
  const auto by_rows = [](void* data, char op, Index rows, Index cols, Index ld) {
    return by_columns(Type::f32, data, op == 'N' ? plain + 1 : plain, rows, cols, ld);
  };
  multiply(alpha, by_rows(a, op_a, m, k, lda), by_rows(b, op_b, k, n, ldb),
           by_rows(c, 'N', m, n, ldc), {beta});
  return 0;
}

int dnnl_memory_desc_destroy(Matrix* object) { return destroy(object); }
int dnnl_memory_destroy(Matrix* object) { return destroy(object); }
int dnnl_post_ops_destroy(Epilogue* object) { return destroy(object); }
int dnnl_primitive_attr_destroy(Epilogue* object) { return destroy(object); }
int dnnl_primitive_desc_destroy(Primitive* object) { return destroy(object); }
int dnnl_primitive_destroy(Primitive* object) { return destroy(object); }
}
// NOLINTEND(readability-identifier-naming)
