// Lists of shapes: the built-in suites, and the user's CSV files.
#pragma once

#include "cli/flags.hpp"

namespace clgemm::cli {

/// C is m x n. A transposed operand is stored the other way round, as with --transpose-a.
struct Shape {
  std::string name;  ///< Printable; "MxNxK" if the file gives none.
  Index m = 0, n = 0, k = 0;
  bool transpose_a = false, transpose_b = false;
  Index batch = 1;

  /// `product` at this size. Its types, scalars, orders and epilogue stay.
  ProductOptions applied_to(ProductOptions product) const;
};

/// What --suite and --shapes say. At most one of the two is set.
struct ShapeOptions {
  std::string suite, file;

  bool given() const { return !suite.empty() || !file.empty(); }
  /// At least one shape, none of them empty. Throws a FileError with the file, line and cause.
  std::vector<Shape> read() const;
};

/// The flags that only make sense for one product: its sizes, transposes and strides.
const std::vector<std::string>& flags_of_one_shape();

/// Adds --suite and --shapes, which exclude those and each other. After add_product_flags.
void add_shape_flags(const Flags& flags, ShapeOptions& shapes);

}  // namespace clgemm::cli
