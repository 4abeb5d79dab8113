#include "blas/trial.hpp"

namespace clgemm::blas {
namespace {

Values values_of(reference::Formula formula) {
  return [value = std::move(formula.value)](Index entry, Index row, Index col) {
    return value({entry, row, col}).rounded();
  };
}

}  // namespace

reference::Stored Sample::stored(Mirror mirror) const {
  using reference::Symmetry;
  return {host, view.structure,
          mirror == Mirror::nothing     ? Symmetry::none
          : mirror == Mirror::hermitian ? Symmetry::hermitian
                                        : Symmetry::symmetric};
}

Sample Trial::matrix(Type type, Index rows, Index cols, Index batch, const Storage& storage,
                     const Values& values) {
  return {
      data_.matrix(type, rows, cols, batch, storage, values ? values : data_.small_values(type))};
}

Sample Trial::vector(Type type, Index n, Index batch, Storage storage, const Values& values) {
  storage.by_rows = false;
  return matrix(type, n, 1, batch, storage, values);
}

Sample Trial::triangle(Type type, Index n, Index batch, Storage storage) {
  storage.shared = true;
  return matrix(type, n, n, batch, storage, [&](Index, Index row, Index col) {
    if (row != col) return runtime::small_value(type, 0, row, col);
    return row % 2 == 0 ? Scalar(-1) : is_complex(type) ? Scalar(0, 2) : Scalar(2);
  });
}

void Trial::expect(const Sample& output, const reference::Formula& formula) {
  expect(output, values_of(formula), formula.keeps_whole ? Match::exactly : Match::closely);
}

void Trial::expect(const Sample& output, const reference::Update& update, bool hermitian) {
  expect(output,
         [hermitian, values = values_of(update.formula())](Index entry, Index row, Index col) {
           const Scalar value = values(entry, row, col);
           return hermitian && row == col ? value.real() : value;
         });
}

KnownProduct::KnownProduct(const Sample& a, Type type) {
  constexpr Index period = 3;
  const Index n = a.view.layout.rows, batch = a.view.layout.batch;
  const auto table = [&](const Values& values) {
    HostMatrix matrix(Type::c64, Layout::dense(n, period, Order::row_major, batch));
    matrix.generate(values);
    return matrix;
  };
  const auto repeated = [](HostMatrix matrix) {
    return [matrix = std::move(matrix)](Index entry, Index row, Index col) {
      return matrix.at(entry, row, col % period);
    };
  };
  const HostMatrix x = table([&](Index entry, Index row, Index col) {
    return runtime::small_value(type, 1 + entry, row, col);
  });
  factor = repeated(x);
  product = repeated(
      table(values_of(reference::Update{{{1, a.stored(), x.view()}}, 0, x.view()}.formula())));
}

}  // namespace clgemm::blas
