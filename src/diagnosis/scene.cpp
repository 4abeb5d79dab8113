#include "diagnosis/scene.hpp"

namespace clgemm::diagnosis {

Scene::Scene(const reference::Gemm& gemm, const HostView& got)
    : problem(gemm),
      result(got),
      initial(gemm.c),
      bias(gemm.bias),
      factors{problem.alpha, round_to(sum_type(problem.type), gemm.beta)} {
  if (bias) bias->layout = bias->layout.broadcast(problem.m, problem.n, problem.batch);
}

Values Scene::row_of_a(const Position& at) const {
  Values row(problem.k);
  for (Index p = 0; p < problem.k; ++p) row[p] = problem.a.at(at.entry, at.row, p);
  return row;
}

Values Scene::col_of_b(const Position& at) const {
  Values col(problem.k);
  for (Index p = 0; p < problem.k; ++p) col[p] = problem.b.at(at.entry, p, at.col);
  return col;
}

Values Scene::terms(const Position& at) const {
  Values products = row_of_a(at);
  const Values col = col_of_b(at);
  for (Index p = 0; p < problem.k; ++p) products[p] *= col[p];
  return products;
}

Sum Scene::dot(const Values& a, const Values& b) const {
  Sum sum;
  for (std::size_t p = 0; p < a.size(); ++p)
    sum.add_scaled(a[p], as_sum(b[p], problem.tolerance.size(b[p])), problem);
  return sum;
}

Exact Scene::finish(const Sum& product, const Position& at, const Position& initial_at,
                    const Factors& with) const {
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
  if (bias) add_value(with.bias, value_at(*bias, at));
  if (is_integer(problem.type)) return {.value = static_cast<std::int32_t>(wrapped)};
  return {total.value(), total.size, product.size, total.remainder()};
}

Probe Scene::probe(const Position& at) const {
  const Sum sum = product(at);
  return {at, sum, compare(value_at(result, at), finish(sum, at))};
}

}  // namespace clgemm::diagnosis
