// Weights that were prepared once.
#include "core/panels.hpp"
#include "support/catch.hpp"
#include "support/gate.hpp"
#include "support/layer.hpp"

#include <clgemm/blas.hpp>

#include <utility>

namespace clgemm::test {
namespace {

/// Large enough for panels to pay, with tails.
constexpr Index layer_n = 400 + 5, layer_k = 600 + 3;

PreparedWeights prepare_b(const Rig& rig, Layer& layer) {
  PreparedWeights weights = prepare_weights(rig.handle, layer.b, layer.spec.b, layer.options);
  layer.b = weights;
  return weights;
}

/// The columns of `b` in panels, whether or not the device would get those.
PreparedWeights panels_of(const Rig& rig, const HostView& b) {
  const Layout whole = whole_panels(b.layout.transposed(), b.type);
  const Index word = 4 / size_of(b.type);
  HostMatrix panels(b.type, Layout::dense(whole.rows / panel_lines, panel_lines * whole.cols));
  panels.generate([&](Index, Index panel, Index i) {
    const Index col = panel * panel_lines + i / word % panel_lines;
    const Index p = i / word / panel_lines * word + i % word;
    return p < b.layout.rows && col < b.layout.cols ? b.at(0, p, col) : 0;
  });
  cl::Buffer buffer(rig.context, CL_MEM_COPY_HOST_PTR, panels.bytes.size(), panels.bytes.data());
  Matrix view =
      col_major(std::exchange(buffer(), nullptr), b.type, b.layout.rows, b.layout.cols, whole.cols);
  view.flags = CLGEMM_PANELS;
  return PreparedWeights(view);
}

void check_with(const Rig& rig, const Product& product, const Matrix& a, const Matrix& b) {
  const Spec& spec = product.spec;
  INFO(spec);
  gemm(rig.handle, spec.alpha, a, b, spec.beta, product.c.view(), {.plan = spec.plan});
  INFO(last_plan());
  CHECK_EMPTY(product.compare(product.download()));
  CHECK(rig.handle.reports().empty());
}

void check_prepared(const Rig& rig, const Spec& spec) {
  Product product(rig, spec);
  product.upload();
  check_with(rig, product, product.a.view(),
             prepare_weights(rig.handle, product.b.view(), spec.type));
}

}  // namespace

TEST_CASE("prepared weights give exact products for any number of rows, without scratch") {
  SKIP_IF_SIMULATED();
  Rig rig;
  rig.handle.set_scratch_limit(0);
  const Type type = GENERATE(Type::f32, Type::bf16, Type::i8);
  for (const Index m : {1, 70})
    check_prepared(rig, {.m = m, .n = layer_n, .k = layer_k, .type = type, .beta = 2});
}

TEST_CASE("panels serve as A, in the last resort, and in a plan that must copy them") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  Product as_a(rig, {.m = layer_n, .n = 70, .k = layer_k});
  as_a.upload();
  const PreparedWeights rows = panels_of(rig, as_a.a.host.view().transposed());
  check_with(rig, as_a, rows.transposed(), as_a.b.view());
  for (const std::string& plan : {std::string("plain"), fitted_plan("tiled:split_k=1")}) {
    Product as_b(rig, {.m = 3, .n = 37, .k = 131, .plan = plan, .type = Type::i8});
    as_b.upload();
    check_with(rig, as_b, as_b.a.view(), panels_of(rig, as_b.b.host.view()));
  }
}

TEST_CASE("prepared weights keep their values in every size of element") {
  const Rig rig;
  const Type type = GENERATE(Type::f16, Type::c64);
  SKIP_UNLESS_SUPPORTED(rig, type);
  check_prepared(rig, {.m = 3,
                       .n = 21,
                       .k = 35,
                       .plan = "plain",
                       .type = type,
                       .b = {.step = -2, .conjugate = true},
                       .batch = 2});
}

TEST_CASE("prepared experts serve groups, and activations of another type") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  for (const auto& [a, plan] : {std::pair(Type::bf16, ""), {Type::f32, "plain"}}) {
    Layer layer(rig, {.m = 40,
                      .n = layer_n,
                      .k = layer_k,
                      .plan = plan,
                      .a = a,
                      .b = Type::bf16,
                      .offsets = {1, 4, 4, 39}});
    const PreparedWeights experts = prepare_b(rig, layer);
    layer.run();
  }
}

TEST_CASE("quantised weights stay quantised, and their rows start on 16 bytes") {
  const Rig rig;
  Layer layer(
      rig,
      {.m = 3, .n = 21, .k = Index{23} * 32, .plan = "plain", .b = Type::q4_0, .byte_offset = 6});
  const PreparedWeights weights = prepare_b(rig, layer);
  CHECK(weights.type == CLGEMM_Q4_0);
  CHECK(weights.col_stride == Index{24} * 32);
  CHECK(cl::Buffer(weights.buffer, true).getInfo<CL_MEM_SIZE>() == std::size_t{21} * 24 * 18);
  layer.run();
}

TEST_CASE("preparing weights waits for its events, and gives one") {
  SKIP_UNLESS_GATES_WORK();
  const Rig rig(any_order());
  Layer layer(rig, {.m = 3, .n = 21, .k = 32, .plan = "plain", .b = Type::q4_0});
  Gate gate(rig);
  cl::Event done;
  const PreparedWeights weights =
      prepare_weights(rig.handle, layer.b, Type::f32, {.wait_for = gate.events(), .done = &done});
  gate.open_for(done);
}

TEST_CASE("weights that cannot be prepared are refused with the cause") {
  const Rig rig;
  const cl::Buffer small(rig.context, CL_MEM_READ_WRITE, 1024);
  const auto refused = [&](const Matrix& b, Type activations, Status status, const char* cause) {
    const Error error = error_of([&] { prepare_weights(rig.handle, b, activations); });
    CHECK(error.status() == status);
    CHECK_CONTAINS(std::string(error.what()), cause);
  };
  const Matrix square = row_major<float>(small, 16, 16);
  refused(square, static_cast<Type>(0), Status::invalid_argument, "activations: 0");
  refused(square.shifted(1), Type::f32, Status::buffer_too_small, "needs 257 elements");
  refused(row_major<float>(nullptr, 4, 4), Type::f32, Status::invalid_buffer, "null");
  refused(row_major(small, Type::q4_0, 2, 32), Type::f32, Status::invalid_stride,
          "down its columns");
  refused(square.batched(Index{1} << 40, 0), Type::f32, Status::out_of_resources, "its copy needs");
  CHECK(prepare_weights(rig.handle, row_major<float>(nullptr, 0, 4), Type::f32).cols == 4);
}

TEST_CASE("a view in panels is refused wherever it would be misread") {
  const Rig rig;
  const cl::Buffer buffer(rig.context, CL_MEM_READ_WRITE, sizeof(float) * 32 * 32);
  const Matrix ordinary = col_major<float>(nullptr, 20, 20, 32);
  Matrix panels = col_major<float>(buffer, 20, 20, 32);
  panels.flags = CLGEMM_PANELS;
  const auto refusal = [&](const Matrix& b, const Matrix& c) {
    return std::string(error_of([&] { explain_gemm(rig.handle, 1, ordinary, b, 0, c); }).what());
  };
  CHECK_NOTHROW(explain_gemm(rig.handle, 1, ordinary, panels, 0, ordinary));
  CHECK_CONTAINS(refusal(ordinary, panels), "C: weights that are prepared in panels serve only");
  CHECK_CONTAINS(refusal(panels.transposed(), ordinary), "as A transposed");
  CHECK_CONTAINS(refusal(panels.shifted(32), ordinary), "no weights are prepared as");
  Matrix changed = panels;
  changed.type = CLGEMM_Q4_K;
  CHECK_CONTAINS(refusal(changed, ordinary), "no weights are prepared as");
  // Its last element is inside this buffer, but its last panel is not.
  const cl::Buffer short_buffer(rig.context, CL_MEM_READ_WRITE, sizeof(float) * 31 * 32);
  changed = panels, changed.buffer = short_buffer();
  CHECK_CONTAINS(refusal(changed, ordinary), "needs 1024 elements");

  CHECK_THROWS(panels.block(0, 0, 4, 4));
  CHECK_CONTAINS(std::string(error_of([&] { copy(rig.handle, panels, ordinary); }).what()),
                 "prepared in panels");
}

}  // namespace clgemm::test
