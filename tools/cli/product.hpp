// The product that the options describe, without its data.
#pragma once

#include "cli/options.hpp"

namespace clgemm::cli {

/// A matrix as the product sees it: after any transposition.
struct Operand {
  Type type = Type::f32;
  Layout layout;
  bool conjugate = false;
};

struct Product {
  Scalar alpha;
  Operand a, b;
  Scalar beta;
  Operand c;
  std::optional<Operand> bias;
  Activation activation = Activation::none;
  F32Math math = F32Math::strict;  ///< Never by_default, and strict unless A is f32 or c32.

  Index m() const { return c.layout.rows; }
  Index n() const { return c.layout.cols; }
  Index k() const { return a.layout.cols; }
  Index batch() const { return c.layout.batch; }
  /// Real multiplications and additions.
  double flops() const;
};

/// Throws UsageError unless m, n and k are all there. A bias is "row" or "col".
Product make_product(const ProductOptions& options);

/// What --math says, else CLGEMM_F32_MATH. Throws UsageError if --math does not suit the type.
F32Math math_of(const ProductOptions& options, Type input);

}  // namespace clgemm::cli
