// Stands in for libggml-cpu, for weights of q4_0. As that does, it rounds each 32 activations to
// 8 bits under a scale of their own.
#include "core/blocks.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <vector>

namespace {

using clgemm::Index;

struct Tensor {
  Index length, lines;
  std::vector<float> data;
  std::size_t bytes;
  const Tensor *weights = nullptr, *activations = nullptr;
};

struct Context {
  std::deque<Tensor> tensors;
  Tensor* graph = nullptr;
};

struct Parameters {
  std::size_t bytes;
  void* memory;
  bool without_data;
};

int something;

const void* features(void*) {
  static constexpr std::array<const char*, 4> names_and_values{"ABACUS", "1"};
  return names_and_values.data();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* ggml_version() { return "9.9"; }
void ggml_log_set(void*, void*) {}
void* ggml_backend_cpu_reg() { return &something; }
void* ggml_backend_reg_dev_get(void*, std::size_t) { return &something; }
void* ggml_backend_reg_get_proc_address(void*, const char* name) {
  return std::strstr(name, "features") != nullptr ? reinterpret_cast<void*>(features) : nullptr;
}
void* ggml_backend_cpu_init() { return &something; }
void ggml_backend_free(void*) {}
void ggml_backend_cpu_set_n_threads(void*, int) {}
void* ggml_backend_cpu_buffer_type() { return &something; }
const char* ggml_backend_buft_name(void*) { return "CPU"; }
void* ggml_backend_alloc_ctx_tensors_from_buft(void*, void*) { return &something; }
void ggml_backend_buffer_free(void*) {}

void* ggml_init(Parameters) { return new Context; }
void ggml_free(void* context) { delete static_cast<Context*>(context); }

void* ggml_new_tensor_2d(void* context, int type, Index length, Index lines) {
  const auto count = static_cast<std::size_t>(length * lines);
  return &static_cast<Context*>(context)->tensors.emplace_back(
      Tensor{length, lines, std::vector<float>(count), type == 0 ? 4 * count : count / 32 * 18});
}
std::size_t ggml_nbytes(void* tensor) { return static_cast<Tensor*>(tensor)->bytes; }
void ggml_backend_tensor_set(void* tensor, const void* from, std::size_t, std::size_t bytes) {
  std::memcpy(static_cast<Tensor*>(tensor)->data.data(), from, bytes);
}
void ggml_backend_tensor_get(void* tensor, void* to, std::size_t, std::size_t bytes) {
  std::memcpy(to, static_cast<Tensor*>(tensor)->data.data(), bytes);
}

void* ggml_mul_mat(void* context, void* weights, void* activations) {
  const auto *b = static_cast<Tensor*>(weights), *a = static_cast<Tensor*>(activations);
  auto* const c = static_cast<Tensor*>(ggml_new_tensor_2d(context, 0, b->lines, a->lines));
  c->weights = b, c->activations = a;
  return c;
}
void* ggml_new_graph(void* context) { return context; }
void ggml_build_forward_expand(void* graph, void* result) {
  static_cast<Context*>(graph)->graph = static_cast<Tensor*>(result);
}

int ggml_backend_graph_compute(void*, void* graph) {
  Tensor& c = *static_cast<Context*>(graph)->graph;
  const Index k = c.weights->length;
  for (Index i = 0; i < c.lines * c.length; ++i) {
    const float* const row = &c.activations->data[i / c.length * k];
    double sum = 0;
    for (Index p = 0; p < k; ++p) {
      const auto [least, most] = std::minmax_element(row + p / 32 * 32, row + p / 32 * 32 + 32);
      const double scale = std::max(-*least, *most) / 127.0;
      sum +=
          std::round(row[p] / scale) * scale *
          clgemm::decode_element(clgemm::Type::q4_0, c.weights->data.data(), i % c.length * k + p);
    }
    c.data[i] = static_cast<float>(sum);
  }
  return 0;
}
}
#pragma GCC visibility pop
