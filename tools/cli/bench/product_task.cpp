#include "cli/bench/task.hpp"
#include "cli/report.hpp"

namespace clgemm::cli::bench {
namespace {

/// The same values as f32: what a 16-bit type is measured against where no peer has it.
Workload widened(const Workload& narrow) {
  if (!is_16_bit(narrow.a.type)) throw Unavailable("it is a peer for f16 and bf16 only");
  Workload wide = narrow;
  const auto widen = [](HostMatrix& matrix, Operand& operand) {
    operand.type = Type::f32;
    matrix = converted(std::move(matrix), operand);
  };
  widen(wide.a, wide.product.a);
  widen(wide.b, wide.product.b);
  widen(wide.c, wide.product.c);
  if (wide.product.bias) widen(wide.bias, *wide.product.bias);
  return wide;
}

/// Bytes from 0 to 127 mean the same whether they are read with a sign or without. Their products
/// do not cancel, so long sums get smaller ones yet, and leave half of i32's range for beta * C.
Workload without_sign_bits(Workload workload) {
  const double terms = static_cast<double>(workload.product.k()) * std::abs(workload.product.alpha);
  std::uint8_t most = 0x7f;
  while (terms * most * most > 1 << 30) most /= 2;
  if (most == 0) throw Unavailable("its sums of unsigned bytes would overflow");
  for (Bytes* bytes : {&workload.a.bytes, &workload.b.bytes}) {
    for (std::byte& byte : std::span(bytes->data(), bytes->size())) byte &= std::byte{most};
  }
  return workload;
}

Workload with_f32_output(const Workload& narrow) {
  Workload wide{{narrow.a, narrow.b}, narrow.product};
  Operand& c = wide.product.c;
  c.type = Type::f32;
  wide.c = narrow.product.beta == 0.0 ? blank(c) : converted(narrow.c, c);
  return wide;
}

bool has_epilogue(const Product& product) {
  return product.bias || product.activation != Activation::none;
}

/// A matrix as column-major BLAS is given it.
struct Stored {
  Stored(std::size_t number, const Operand& operand, bool transpose) {
    const Layout at = transpose ? operand.layout.transposed() : operand.layout;
    const bool conjugate = operand.conjugate && is_complex(operand.type);
    plain = at.row_stride == 1 && at.col_stride >= at.rows;
    if (conjugate && plain) throw Unavailable("it conjugates only what it also transposes");
    op = op_for(!plain, conjugate);
    place = {number, plain ? at.col_stride : at.row_stride, at.offset,
             at.batch == 1 ? 0 : at.batch_stride};
  }

  /// Its one row or column. That is `contiguous` if BLAS has it as a column.
  Place as_vector(bool contiguous) const {
    return {place.operand, contiguous ? 1 : place.step, place.start, place.stride};
  }

  bool plain;
  Cblas op;
  Place place;
};

class ProductTask : public Task {
 public:
  /// `product` is the workload's, or differs from it only in leaving something out.
  ProductTask(std::shared_ptr<const Workload> workload, const Product& product, Check check)
      : workload_(std::move(workload)), product_(product), check_(check) {
    for (const HostMatrix* matrix : {&workload_->a, &workload_->b, &workload_->c}) {
      const Index step = std::max(matrix->layout.row_stride, matrix->layout.col_stride);
      operands.push_back({matrix, step, matrix == &workload_->c});
    }
    if (product.bias) operands.push_back({&workload_->bias, 1, false});
    amounts = {{"gflops", product.flops()}};
  }

  Launch load(const Device& device, const std::string& plan) override {
    const Buffers buffers(device, *workload_);
    return {{buffers.a, buffers.b, buffers.c, buffers.bias}, buffers.call(plan, product_)};
  }

  BlasCall in_blas_terms() const override {
    const Product& p = product_;
    // If C is row-major, BLAS gets the transpose of the whole equation.
    const bool swap = p.c.layout.col_stride == 1 && p.c.layout.row_stride >= p.n();
    const Index m = swap ? p.n() : p.m(), n = swap ? p.m() : p.n(), k = p.k();
    const Stored a(swap ? 1 : 0, swap ? p.b : p.a, swap);
    const Stored b(swap ? 0 : 1, swap ? p.a : p.b, swap);
    const Stored c(2, p.c, swap);
    if (has_epilogue(p)) throw Unavailable("its GEMM has no bias or activation");

    BlasCall call{gemm_routine, p.a.type, p.math, p.batch()};
    call.arguments = {{"order", Cblas::col_major},
                      {"op_a", a.op},
                      {"op_b", b.op},
                      {"m", m},
                      {"n", n},
                      {"k", k},
                      {"alpha", Scalars{sum_type(p.a.type), {p.alpha}}},
                      {"beta", Scalars{sum_type(p.a.type), {p.beta}}},
                      {"A", a.place},
                      {"B", b.place},
                      {"C", c.place}};
    const auto add_gemv = [&](Cblas op, Index length, const Place& matrix, const Place& x,
                              const Place& y) {
      call.arguments.insert({{"op", op},
                             {"rows", op == Cblas::plain ? length : k},
                             {"cols", op == Cblas::plain ? k : length},
                             {"matrix", matrix},
                             {"x", x},
                             {"y", y}});
    };
    if (b.op == Cblas::adjoint) return call;
    if (n == 1) {
      add_gemv(a.op, m, a.place, b.as_vector(b.plain), c.as_vector(true));
    } else if (m == 1 && a.op != Cblas::adjoint) {
      add_gemv(op_for(b.plain, false), n, b.place, a.as_vector(!a.plain), c.as_vector(false));
    }
    return call;
  }

  const Product& product() const override { return product_; }

  std::shared_ptr<Task> as_mkl_takes_it() override {
    if (has_epilogue(product_)) throw Unavailable("its GEMM has no bias or activation");
    if (is_integer(product_.a.type)) return product_task(without_sign_bits(*workload_), check_);
    if (is_16_bit(product_.c.type)) return product_task(with_f32_output(*workload_), check_);
    return shared_from_this();
  }

  std::shared_ptr<Task> variant(std::string_view peer) const override {
    if (peer == "f32") return product_task(widened(*workload_), check_);
    if (!has_epilogue(product_))
      throw Unavailable("the product has no bias or activation to leave out");
    Product bare = product_;
    bare.bias.reset();
    bare.activation = Activation::none;
    return std::make_shared<ProductTask>(workload_, bare, check_);
  }

  Json judge(std::vector<HostMatrix> results, std::optional<F32Math> peers_math) override {
    reference::Gemm expected = workload_->gemm();
    if (!product_.bias) expected.bias.reset();
    expected.activation = product_.activation;
    expected.math = peers_math.value_or(product_.math);
    const HostView result = workload_->view_of(results.front());
    const Type type = product_.c.type;
    // Anything that a sample finds is looked into in full.
    if (check_ == Check::sample && reference::is_worth_sampling(expected)) {
      if (const auto verdict = reference::verify_sample(expected, result); verdict.right()) {
        Json check = to_json(verdict, type);
        check["method"] = "sample";
        return {{"check", check}};
      }
    }
    if (peers_math) return {{"check", to_json(reference::verify(expected, result), type)}};
    const auto found = diagnosis::examine(expected, result);
    if (found.verdict.right()) return {{"check", to_json(found.verdict, type)}};
    return to_json(found, type);
  }

 private:
  std::shared_ptr<const Workload> workload_;
  Product product_;
  Check check_;
};

}  // namespace

std::shared_ptr<Task> product_task(Workload workload, Check check) {
  const auto shared = std::make_shared<const Workload>(std::move(workload));
  return std::make_shared<ProductTask>(shared, shared->product, check);
}

}  // namespace clgemm::cli::bench
