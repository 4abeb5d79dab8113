// A product with the values that its files hold, before any is rounded to the product's types.
#pragma once

#include "cli/files.hpp"
#include "cli/product.hpp"

namespace clgemm::cli {

struct FileProduct {
  /// Wide enough for any product of a few f64 values.
  using Wide = std::complex<long double>;

  struct Input {
    Input(const File& file, const Operand& operand)
        : name(file.name),
          type(operand.type),
          view(operand.conjugate ? file.matrix.view().conjugated() : file.matrix.view()) {}

    /// An extent of 1 is broadcast.
    Scalar at(Index entry, Index row, Index col) const {
      const Layout& layout = view.layout;
      return view.at(layout.batch == 1 ? 0 : entry, layout.rows == 1 ? 0 : row,
                     layout.cols == 1 ? 0 : col);
    }

    std::string name;
    Type type;  ///< What it will be rounded to.
    HostView view;
  };

  struct Addend : Input {
    Scalar factor;
  };

  /// A and B must be among the files.
  FileProduct(const Product& product, const Files& files)
      : alpha(product.alpha),
        beta(product.beta),
        a(files.a.value(), product.a),
        b(files.b.value(), product.b),
        output(product.c.type),
        batch(product.c.layout.empty() ? 0 : product.batch()),
        m(product.m()),
        n(product.n()),
        k(product.k()) {
    if (files.initial_c && beta != 0.0) addends.push_back({{*files.initial_c, product.c}, beta});
    if (files.bias && product.bias) addends.push_back({{*files.bias, *product.bias}, 1});
  }

  /// The product whose rows are the columns of this one.
  FileProduct transposed() const {
    FileProduct other = *this;
    std::swap(other.a, other.b);
    std::swap(other.m, other.n);
    for (Input* input : {&other.a, &other.b}) input->view = input->view.transposed();
    for (Addend& addend : other.addends) addend.view = addend.view.transposed();
    return other;
  }

  Wide added(Index entry, Index row, Index col) const {
    Wide sum = 0;
    for (const Addend& addend : addends)
      sum += Wide(addend.factor) * Wide(addend.at(entry, row, col));
    return sum;
  }

  Scalar alpha, beta;
  Input a, b;
  std::vector<Addend> addends;
  Type output;
  Index batch, m, n, k;  ///< The batch is 0 if C is empty.
};

}  // namespace clgemm::cli
