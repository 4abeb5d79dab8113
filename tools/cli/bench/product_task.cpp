#include "cli/bench/task.hpp"
#include "cli/report.hpp"

namespace clgemm::cli::bench {
namespace {

/// The one type in which a library without formats would hold A and B: that of the activations.
Type plain_type_of(const Product& product) {
  const auto is_plain = [](Type type) { return !has_blocks(type) && !takes_scales(type); };
  const Type a = product.a.type, b = product.b.type;
  if (is_plain(a) && is_plain(b)) return Type::f32;
  return is_plain(a) ? a : is_plain(b) ? b : product.c.type;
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

/// Multiples of 1/128, of which each 32 have 127 as their largest, are exact under any block's
/// scale.
Workload with_a_in_bytes(Workload workload) {
  const HostMatrix given = workload.a;
  workload.a.generate([&](Index entry, Index row, Index p) {
    const double steps =
        p % 32 == row % 32 ? 127 : std::round(128 * given.at(entry, row, p).real());
    return std::clamp(steps, -127.0, 127.0) / 128;
  });
  return workload;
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
    const auto present = product.operands();
    for (std::size_t role = 0; role < role_count; ++role) {
      if (!present[role]) continue;
      const HostMatrix* matrix = &(*workload_)[role];
      const Index step = std::max(matrix->layout.row_stride, matrix->layout.col_stride);
      operands.push_back(
          {matrix, step, matrix == &workload_->c || matrix == &workload_->pre_activation});
    }
    amounts = {{"gflops", product.flops()}};
  }

  Launch load(const Device& device, const std::string& plan) override {
    const Buffers buffers(device, *workload_);
    Launch launch{{}, buffers.call(plan, product_)};
    const auto present = product_.operands();
    for (std::size_t role = 0; role < role_count; ++role)
      if (present[role]) launch.buffers.push_back(buffers[role]);
    return launch;
  }

  BlasCall in_blas_terms() const override {
    const Product& p = product_;
    // If C is row-major, BLAS gets the transpose of the whole equation.
    const bool swap = p.c.layout.col_stride == 1 && p.c.layout.row_stride >= p.n();
    const Index m = swap ? p.n() : p.m(), n = swap ? p.m() : p.n(), k = p.k();
    const Stored a(swap ? 1 : 0, swap ? p.b : p.a, swap);
    const Stored b(swap ? 0 : 1, swap ? p.a : p.b, swap);
    const Stored c(2, p.c, swap);
    refuse_what_blas_lacks();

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

  const Workload& workload() const override { return *workload_; }
  bool has_groups() const override { return product_.groups() > 0; }

  std::shared_ptr<Task> in_plain_numbers() override {
    if (!product_.is_coded()) return shared_from_this();
    const Type type = plain_type_of(product_);
    return in_type(type, product_.c.type == Type::f32 ? Type::f32 : type);
  }

  std::shared_ptr<Task> as_mkl_takes_it() override {
    refuse_what_blas_lacks();
    if (is_integer(product_.a.type)) return product_task(without_sign_bits(*workload_), check_);
    return is_16_bit(product_.c.type) ? in_type(product_.a.type, Type::f32) : shared_from_this();
  }

  std::shared_ptr<Task> as_ggml_takes_it() override {
    if (!for_ggml_) for_ggml_ = product_task(with_a_in_bytes(*workload_), check_);
    return for_ggml_;
  }

  std::shared_ptr<Task> variant(std::string_view peer) override {
    if (peer == "f32") {
      if (is_16_bit(product_.a.type) || product_.is_coded()) return in_type(Type::f32, Type::f32);
      throw Unavailable("it is a peer for f16, bf16 and coded operands only");
    }
    if (!product_.has_epilogue()) throw Unavailable("the product has no epilogue to leave out");
    Product bare = product_;
    bare.bias = bare.gate = bare.residual = bare.pre_activation = std::nullopt;
    bare.activation = Activation::none;
    return std::make_shared<ProductTask>(workload_, bare, check_);
  }

  Json judge(std::vector<HostMatrix> results, std::optional<F32Math> peers_math) override {
    reference::Gemm expected = workload_->gemm();
    if (!product_.has_epilogue()) expected.bias = expected.gate = expected.residual = std::nullopt;
    if (product_.pre_activation) expected.pre_activation = results.back().view();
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
  void refuse_what_blas_lacks() const {
    if (product_.has_epilogue()) throw Unavailable("its GEMM has no epilogue");
    if (has_groups()) throw Unavailable("its GEMM has no groups");
  }

  /// It is made once, for all who want it.
  std::shared_ptr<Task> in_type(Type input, Type output) {
    std::shared_ptr<Task>& task = in_types_[{input, output}];
    if (!task) {
      task = product_task(decoded(*workload_, input, output), check_);
      task->remark = product_.is_coded()
                         ? formatted("; on operands decoded to {} beforehand", name_of(input))
                         : remark;
    }
    return task;
  }

  std::map<std::pair<Type, Type>, std::shared_ptr<Task>> in_types_;
  std::shared_ptr<Task> for_ggml_;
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
