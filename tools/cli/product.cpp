#include "cli/product.hpp"

#include "core/arithmetic.hpp"
#include "core/footprint.hpp"
#include "matrix_io/text.hpp"

#include <cstdlib>

namespace clgemm::cli {
namespace {

/// Unless one is asked for, blocks get the order in which they run along k.
Order order_of(char name, Type type, const MatrixOptions& matrix, const ProductOptions& options) {
  const bool by_columns = has_blocks(type) && (name == 'B') != matrix.transpose;
  return matrix.order.value_or(
      options.order.value_or(by_columns ? Order::col_major : Order::row_major));
}

/// `rows` x `cols` is what the product sees.
Operand make_operand(char name, Type type, Index rows, Index cols, const MatrixOptions& matrix,
                     const ProductOptions& options) {
  const Order order = order_of(name, type, matrix, options);
  const bool by_rows = (order == Order::row_major) != matrix.transpose;
  const Index lines = by_rows ? rows : cols;
  const Index length = by_rows ? cols : rows;
  const Index ld = matrix.ld.value_or(length);
  if (ld < length) {
    throw UsageError("{}: the leading dimension {} is less than the {} elements of a {}", name, ld,
                     length, order == Order::row_major ? "row" : "column");
  }
  const Index batch =
      name == 'B' && options.groups > 0 ? options.groups : options.batch.value_or(1);
  Layout layout{lines, length, ld, 1, matrix.offset, batch};
  const bool overflow = __builtin_mul_overflow(lines, ld, &layout.batch_stride);
  layout.batch_stride = matrix.stride.value_or(layout.batch_stride);
  if (overflow || (!layout.empty() && !reach_of(layout)))
    throw UsageError("{}: {} x {} is too large for any memory", name, rows, cols);
  return {type, by_rows ? layout : layout.transposed(), matrix.conjugate, matrix.prepared};
}

/// For an operand with a row for each line. They lie as cuBLASLt and DeepGEMM want them: along the
/// lines where each has its own, and else along k.
ScaleOperand make_scales(const Layout& of, ScaleBlocks blocks) {
  const auto count = [](Index extent, Index block) {
    return block == 0 ? 1 : ceil_div(extent, block);
  };
  const Order order = blocks.lines == 1 ? Order::col_major : Order::row_major;
  return {{Type::f32, Layout::dense(count(of.rows, blocks.lines), count(of.cols, blocks.steps),
                                    order, of.batch)},
          blocks};
}

/// That of the operand that is plain numbers, if one is.
Type usual_output(Type a, Type b) {
  for (const Type type : {a, b})
    if (!has_blocks(type) && !takes_scales(type)) return type;
  return is_fp8(a) || is_fp8(b) ? Type::bf16 : Type::f32;
}

}  // namespace

std::string name_of(ScaleBlocks blocks) {
  if (blocks.steps == 0 && blocks.lines <= 1) return blocks.lines == 0 ? "tensor" : "line";
  return formatted("{}x{}", blocks.lines, blocks.steps);
}

std::optional<ScaleBlocks> scale_blocks_named(std::string_view name) {
  if (name == "tensor" || name == "line") return ScaleBlocks{name == "line" ? 1 : 0, 0};
  const std::size_t times = name.find('x');
  if (times == name.npos) return std::nullopt;
  const ScaleBlocks blocks{matrix_io::parse_integer(name.substr(0, times)).value_or(-1),
                           matrix_io::parse_integer(name.substr(times + 1)).value_or(-1)};
  const auto fits = [](Index length) { return length >= 0 && length <= INT32_MAX; };
  return fits(blocks.lines) && fits(blocks.steps) ? std::optional(blocks) : std::nullopt;
}

F32Math math_of(const ProductOptions& options, Type input) {
  if (!has_f32_math(input) && !has_f32_math(options.b_type.value_or(input))) {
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

Index Product::bytes() const {
  const auto all = operands();
  Index total = 0;
  for (std::size_t role = 0; role < role_count; ++role) total += all[role] ? all[role]->bytes() : 0;
  return total;
}

Product make_product(const ProductOptions& options) {
  if (!options.m || !options.n || !options.k)
    throw UsageError("give the product's size with all of -m, -n and -k");
  if (options.groups > 0 && options.batch.value_or(1) != 1)
    throw UsageError("--groups share one A and one C, so they cannot be given with --batch");
  const Type input = options.type.value_or(Type::f32), of_b = options.b_type.value_or(input);
  const bool is_whole =
      is_integer(input) && is_integer(of_b) && !options.a.scales && !options.b.scales;
  const Type output = options.out_type.value_or(is_whole ? Type::i32 : usual_output(input, of_b));
  Product product{options.alpha,
                  make_operand('A', input, *options.m, *options.k, options.a, options),
                  make_operand('B', of_b, *options.k, *options.n, options.b, options),
                  options.beta,
                  make_operand('C', output, *options.m, *options.n, options.c, options),
                  std::nullopt,
                  options.activation,
                  math_of(options, input)};
  if (options.bias.empty()) {
    if (options.bias_type) throw UsageError("--bias-type needs --bias");
  } else if (options.bias == "row" || options.bias == "col") {
    auto layout =
        options.bias == "row" ? Layout::dense(*options.m, 1) : Layout::dense(1, *options.n);
    layout.batch = std::max<Index>(options.groups, 1);
    product.bias = {options.bias_type.value_or(output), layout};
  } else {
    throw UsageError("--bias is row or col here, not \"{}\"", options.bias);
  }
  // Scales that a type does not take are the library's to refuse.
  if (options.a.scales || (takes_scales(input) && !is_whole))
    product.a_scales = make_scales(product.a.layout, options.a.scales.value_or(ScaleBlocks{}));
  if (options.b.scales || (takes_scales(of_b) && !is_whole)) {
    product.b_scales =
        make_scales(product.b.layout.transposed(), options.b.scales.value_or(ScaleBlocks{}));
    product.b_scales->layout = product.b_scales->layout.transposed();
  }
  const auto beside_c = [&](const char* flag, const std::string& source) {
    if (!source.empty() && source != "random")
      throw UsageError("{} is random here, not \"{}\"", flag, source);
    return source.empty() ? std::nullopt : std::optional(product.c);
  };
  product.gate = beside_c("--gate", options.gate);
  product.residual = beside_c("--residual", options.residual);
  if (options.pre_activation) product.pre_activation = product.c;
  if (options.groups > 0) product.offsets = {Type::i32, Layout::dense(1, options.groups + 1)};
  return product;
}

}  // namespace clgemm::cli
