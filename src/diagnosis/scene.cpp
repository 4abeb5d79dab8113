#include "diagnosis/scene.hpp"

namespace clgemm::diagnosis {

namespace {

/// The sum of the products of two pieces, kept in a `Total`.
template <class Total>
Sum dot_of(Piece x, Piece y, const reference::Problem& problem) {
  const reference::Tolerance& tolerance = problem.tolerance;
  const bool complex = is_complex(problem.type);
  Total real{}, imag{};
  double size = 0;
  for (std::size_t p = 0; p < x.size(); ++p) {
    if (complex) {
      real += Total{x[p].real() * y[p].real() - x[p].imag() * y[p].imag()};
      imag += Total{x[p].real() * y[p].imag() + x[p].imag() * y[p].real()};
      size += tolerance.size(x[p]) * tolerance.size(y[p]);
    } else {
      real += Total{x[p].real() * y[p].real()};
      size += tolerance.size(x[p].real()) * tolerance.size(y[p].real());
    }
  }
  return {{real}, {imag}, size};
}

}  // namespace

Feed feed_of_row(const Input& input, Index entry, Index row) {
  return [=](Piece piece, Index first) {
    const Layout& layout = input.layout();
    Index index = layout.index(entry, row, first - 1);
    gather(input.stored, piece, [&] { return index += layout.col_stride; });
    if (!input.scales) return;
    for (Scalar& value : piece) value = value.real() * input.scales->at(entry, row, first++);
  };
}

void for_each_piece(const Feed& a, const Feed& b, const Stretches& terms,
                    const std::function<void(Piece, Piece)>& visit) {
  Index length = 0;
  for (const Stretch& stretch : terms) length = std::clamp<Index>(stretch.count, length, 512);
  Values both(2 * length);
  for (const Stretch& stretch : terms) {
    for (Index done = 0; done < stretch.count; done += length) {
      const Index count = std::min(length, stretch.count - done);
      const Piece of_a = Piece(both).first(count), of_b = Piece(both).last(count);
      a(of_a, stretch.of_a + done);
      b(of_b, stretch.of_b + done);
      visit(of_a, of_b);
    }
  }
}

Scene::Scene(const reference::Gemm& gemm, const HostView& got)
    : problem(gemm),
      result(got),
      initial(gemm.c),
      bias(problem.entries > 0 ? gemm.bias : std::nullopt),
      factors{problem.alpha, round_to(sum_type(problem.type), gemm.beta)} {
  if (bias) bias->layout = bias->layout.broadcast(problem.m, problem.n, problem.entries);
}

Values Scene::row_of_a(const Position& at) const {
  Values row(problem.k);
  feed_of_a(at)(row, 0);
  return row;
}

Values Scene::col_of_b(const Position& at) const {
  Values col(problem.k);
  feed_of_b(at)(col, 0);
  return col;
}

Sum Scene::dot(const Feed& a, const Feed& b, const Stretches& terms) const {
  Sum sum;
  for_each_piece(a, b, terms, [&](Piece x, Piece y) {
    // The other types leave f64 digits to spare.
    const Sum part = is_double(problem.type) ? dot_of<reference::DoubleDouble>(x, y, problem)
                                             : dot_of<double>(x, y, problem);
    sum.real += part.real;
    sum.imag += part.imag;
    sum.size += part.size;
  });
  return sum;
}

Exact Scene::finish(const Sum& product, const Position& at, const Position& initial_at,
                    const Factors& with, Index group) const {
  if (group == reference::no_group) return {.value = value_at(initial, at), .is_kept = true};
  Sum total;
  std::uint32_t wrapped = 0;
  const auto add = [&](Scalar factor, const Sum& part) {
    if (!is_integer(problem.type)) return total.add_scaled(factor, part, problem);
    const auto residue = [](Scalar x) { return reference::residue(round_to(Type::i32, x).real()); };
    wrapped += residue(factor) * residue(part.value());
  };
  const auto add_value = [&](Scalar factor, Scalar value) {
    add(factor, as_sum(value, problem.tolerance.size(value)));
  };
  if (with.alpha != 0.0) add(with.alpha, product);
  if (with.beta != 0.0) add_value(with.beta, value_at(initial, initial_at));
  if (bias) add_value(with.bias, bias->at(group, at.row, at.col));
  if (is_integer(problem.type)) return {.value = static_cast<std::int32_t>(wrapped)};
  return {.value = total.value(),
          .size = total.size,
          .product_size = product.size,
          .remainder = total.remainder(),
          .gate = gate_at(at),
          .residual = residual_at(at)};
}

Probe Scene::probe(const Position& at) const {
  const Sum sum = product(at);
  return {at, sum, compare(value_at(result, at), finish(sum, at))};
}

bool Scene::is_blank(const Position& at) const {
  const Scalar got = value_at(result, at);
  return got == 0.0 || std::isnan(got.real()) || got == value_at(initial, at);
}

std::optional<Scalar> Scene::before_activation(const Probe& probe) const {
  const Scalar got = before_gate(probe);
  if (!is_finite(got) || is_kept(probe.at)) return std::nullopt;
  if (activation() == Activation::none) return got;
  if (got.real() <= 0) return std::nullopt;
  // Every activation rises steadily where it is positive, with a slope near 1.
  double x = got.real();
  for (int step = 0; step < 60; ++step) x += got.real() - reference::activate(activation(), x);
  return x;
}

}  // namespace clgemm::diagnosis
