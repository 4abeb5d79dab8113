#include "reference/problem.hpp"

#include "core/text.hpp"

namespace clgemm::reference {
namespace {

std::string shape_of(const Layout& layout) {
  const std::string matrix = formatted("{} x {}", layout.rows, layout.cols);
  return layout.batch == 1 ? matrix : formatted("{} matrices of {}", layout.batch, matrix);
}

void check_shapes(const Gemm& gemm) {
  const Layout &a = gemm.a.layout, &b = gemm.b.layout, &c = gemm.c.layout;
  const auto stretches = [](Index from, Index to) { return from == to || from == 1; };

  if (c.rows < 0 || c.cols < 0 || c.batch < 0 || a.cols < 0 || a.rows != c.rows ||
      a.cols != b.rows || b.cols != c.cols || !stretches(a.batch, c.batch) ||
      !stretches(b.batch, c.batch))
    throw Error(Status::invalid_shape, formatted("A ({}) times B ({}) does not give C ({})",
                                                 shape_of(a), shape_of(b), shape_of(c)));
  if (!gemm.bias) return;
  const Layout& bias = gemm.bias->layout;
  if (!stretches(bias.rows, c.rows) || !stretches(bias.cols, c.cols) ||
      !stretches(bias.batch, c.batch))
    throw Error(Status::invalid_shape,
                formatted("the bias ({}) does not fit C ({})", shape_of(bias), shape_of(c)),
                "bias");
}

HostView broadcast(HostView view, Index rows, Index cols, Index batch) {
  view.layout = view.layout.broadcast(rows, cols, batch);
  return view;
}

}  // namespace

Problem::Problem(const Gemm& gemm)
    : type(gemm.c.type),
      alpha(round_to(sum_type(type), gemm.alpha)),
      batch(gemm.c.layout.batch),
      m(gemm.c.layout.rows),
      n(gemm.c.layout.cols),
      k(alpha == 0.0 ? 0 : gemm.a.layout.cols),
      a(broadcast(gemm.a, m, k, batch)),
      b(broadcast(gemm.b, k, n, batch)),
      tolerance(a.type, type, k, alpha, gemm.activation, gemm.math, gemm.bound, gemm.slack) {
  check_shapes(gemm);
  const auto gives_c = [&](Type input) {
    return input != Type::i32 && sum_type(input) == sum_type(type);
  };
  if (type == Type::i8 || (k > 0 && !(gives_c(a.type) && gives_c(b.type))))
    throw Error(Status::invalid_argument, formatted("{} times {} does not give {}", name_of(a.type),
                                                    name_of(b.type), name_of(type)));
  if (is_complex(type) && gemm.activation != Activation::none)
    throw Error(Status::invalid_argument,
                formatted("{} needs a real type, not {}", name_of(gemm.activation), name_of(type)));
  if (is_integer(type) && gemm.activation != Activation::none &&
      gemm.activation != Activation::relu)
    throw Error(Status::invalid_argument, formatted("{} needs a floating-point type, not {}",
                                                    name_of(gemm.activation), name_of(type)));

  if (gemm.whole_numbers && tolerance.math == F32Math::strict && gemm.slack.of_size == 0)
    tolerance.exact_up_to = 1 / tolerance.nearest_unit;
  if (k == 0) alpha = 0;  // Even Inf scales an empty product to nothing.
  if (const Scalar beta = round_to(sum_type(type), gemm.beta); beta != 0.0)
    addends.push_back({beta, gemm.c});
  if (gemm.bias) addends.push_back({1, broadcast(*gemm.bias, m, n, batch)});
}

void Problem::check_result(const HostView& result) const {
  const Layout& got = result.layout;
  if (got.rows != m || got.cols != n || got.batch != batch)
    throw Error(Status::invalid_shape,
                formatted("the result ({}) does not have the shape of C ({})", shape_of(got),
                          shape_of({.rows = m, .cols = n, .batch = batch})));
  if (result.type != type)
    throw Error(Status::invalid_argument,
                formatted("the result is {}, but C is {}", name_of(result.type), name_of(type)));
}

}  // namespace clgemm::reference
