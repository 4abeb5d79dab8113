#include "cli/product.hpp"

#include "core/footprint.hpp"

#include <cstdlib>

namespace clgemm::cli {
namespace {

/// `rows` x `cols` is what the product sees.
Operand make_operand(char name, Type type, Index rows, Index cols, const MatrixOptions& matrix,
                     const ProductOptions& options) {
  const Order order = matrix.order.value_or(options.order.value_or(Order::row_major));
  const bool by_rows = (order == Order::row_major) != matrix.transpose;
  const Index lines = by_rows ? rows : cols;
  const Index length = by_rows ? cols : rows;
  const Index ld = matrix.ld.value_or(length);
  if (ld < length) {
    throw UsageError("{}: the leading dimension {} is less than the {} elements of a {}", name, ld,
                     length, order == Order::row_major ? "row" : "column");
  }
  Layout layout{lines, length, ld, 1, matrix.offset, options.batch.value_or(1)};
  const bool overflow = __builtin_mul_overflow(lines, ld, &layout.batch_stride);
  layout.batch_stride = matrix.stride.value_or(layout.batch_stride);
  if (overflow || (!layout.empty() && !reach_of(layout)))
    throw UsageError("{}: {} x {} is too large for any memory", name, rows, cols);
  return {type, by_rows ? layout : layout.transposed(), matrix.conjugate};
}

}  // namespace

F32Math math_of(const ProductOptions& options, Type input) {
  if (!has_f32_math(input)) {
    if (options.math.value_or(F32Math::strict) == F32Math::strict) return F32Math::strict;
    throw UsageError("--math is for f32 and c32, not {}", name_of(input));
  }
  if (options.math) return *options.math;
  // The library refuses a value that names no mode, as soon as there is a handle.
  const char* variable = std::getenv("CLGEMM_F32_MATH");
  return f32_math_named(variable == nullptr ? "" : variable).value_or(F32Math::strict);
}

double Product::flops() const {
  double count = is_complex(a.type) ? 8 : 2;
  for (const Index extent : {m(), n(), k(), batch()}) count *= static_cast<double>(extent);
  return count;
}

Product make_product(const ProductOptions& options) {
  if (!options.m || !options.n || !options.k)
    throw UsageError("give the product's size with all of -m, -n and -k");
  const Type input = options.type.value_or(Type::f32);
  const Type output = options.out_type.value_or(is_integer(input) ? Type::i32 : input);
  Product product{options.alpha,
                  make_operand('A', input, *options.m, *options.k, options.a, options),
                  make_operand('B', input, *options.k, *options.n, options.b, options),
                  options.beta,
                  make_operand('C', output, *options.m, *options.n, options.c, options),
                  std::nullopt,
                  options.activation,
                  math_of(options, input)};
  if (options.bias.empty()) {
    if (options.bias_type) throw UsageError("--bias-type needs --bias");
  } else if (options.bias == "row" || options.bias == "col") {
    const auto layout =
        options.bias == "row" ? Layout::dense(*options.m, 1) : Layout::dense(1, *options.n);
    product.bias = {options.bias_type.value_or(output), layout};
  } else {
    throw UsageError("--bias is row or col here, not \"{}\"", options.bias);
  }
  return product;
}

}  // namespace clgemm::cli
