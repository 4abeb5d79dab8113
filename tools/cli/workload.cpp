#include "cli/workload.hpp"

#include "cli/host_data.hpp"
#include "cli/progress_bar.hpp"
#include "cli/underflow.hpp"
#include "cli/values.hpp"
#include "cli/wrapping.hpp"
#include "core/footprint.hpp"
#include "core/text.hpp"

#include <random>

namespace clgemm::cli {
namespace {

/// The narrowest type that holds both, where integers other than a pair of i8 count as f64.
Type common_type(Type first, Type second) {
  if (first == second && first != Type::i32) return first;
  const bool wide =
      is_double(first) || is_double(second) || is_integer(first) || is_integer(second);
  if (is_complex(first) || is_complex(second)) return wide ? Type::c64 : Type::c32;
  return wide ? Type::f64 : Type::f32;
}

/// Names the first element that `type` cannot hold.
void require_range(const File& file, Type type) {
  if (is_complex(file.matrix.type) && !is_complex(type))
    throw UsageError(formatted("{} is complex, which {} cannot hold", file.name, name_of(type)));
  if (in_range(file.matrix.view(), type)) return;
  const Layout& layout = file.matrix.layout;
  for (Index line = 0; line < layout.batch * layout.rows; ++line) {
    const Index row = line % layout.rows;
    for (Index col = 0; col < layout.cols; ++col) {
      const Scalar value = file.matrix.at(line / layout.rows, row, col);
      if (is_integer(type) && round_to(type, value) != value) {
        const Index limit = Index{1} << (8 * size_of(type) - 1);
        throw UsageError(
            formatted("{}: element ({}, {}) is {}, but {} holds whole numbers from {} to {}",
                      file.name, row, col, value.real(), name_of(type), -limit, limit - 1));
      }
      if (is_finite(value) && !is_finite(round_to(type, value))) {
        throw UsageError(formatted("{}: element ({}, {}), of size {}, overflows {}", file.name, row,
                                   col, std::abs(value), name_of(type)));
      }
    }
  }
}

HostView view(const HostMatrix& matrix, const Operand& operand) {
  return operand.conjugate ? matrix.view().conjugated() : matrix.view();
}

}  // namespace

HostMatrix Workload::room_for_result() const { return blank(product.c); }

HostView Workload::view_of(const HostMatrix& result) const { return view(result, product.c); }

reference::Gemm Workload::gemm(const Product& computed) const {
  return {.alpha = product.alpha,
          .a = view(a, product.a),
          .b = view(b, product.b),
          .beta = product.beta,
          .c = view_of(c),
          .bias = computed.bias ? std::optional(bias.view()) : std::nullopt,
          .activation = computed.activation,
          .math = computed.math,
          .progress = bar_if_slow("recomputing the product")};
}

reference::Verdict Workload::verify(const HostMatrix& result, const Product& computed) const {
  return reference::verify(gemm(computed), view_of(result));
}

HostMatrix take_matrix(File& file, const Operand& operand) {
  const Layout& wanted = operand.layout;
  if (file.matrix.layout != wanted && file.matrix.layout.batch > 1 && !wanted.empty() &&
      overlaps_itself(wanted))
    throw UsageError(formatted("a stride of {} leaves no room for the matrices of {}",
                               wanted.batch_stride, file.name));
  require_range(file, operand.type);
  return converted(std::move(file.matrix), operand);
}

Product make_product(ProductOptions options, const Files& files) {
  if (files.a && files.b && !options.type)
    options.type = common_type(files.a->matrix.type, files.b->matrix.type);
  Product product = make_product(options);
  if (files.a && files.a->matrix.layout.batch == 1) product.a.layout.batch = 1;
  if (files.b && files.b->matrix.layout.batch == 1) product.b.layout.batch = 1;
  if (files.bias && product.bias) product.bias->layout.batch = files.bias->matrix.layout.batch;
  if (files.a && files.b) {
    const FileProduct given(product, files);
    if (!files.result) refuse_lost_inputs(given);
    refuse_wrapping(given);
  }
  return product;
}

Workload make_workload(const Product& product, Files& files, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto fill = [&](std::optional<File>& file, const Operand& operand) {
    const std::uint64_t own_seed = engine();
    return file ? take_matrix(*file, operand) : from_random(operand, own_seed);
  };
  Workload workload{product};
  workload.a = fill(files.a, product.a);
  workload.b = fill(files.b, product.b);
  workload.c =
      product.beta == 0.0 && !files.initial_c ? blank(product.c) : fill(files.initial_c, product.c);
  if (product.bias) workload.bias = fill(files.bias, *product.bias);
  return workload;
}

Workload make_workload(ProductOptions options, const std::function<void(const Product&)>& check) {
  Files files = read_files(options);
  const Product product = make_product(options, files);
  check(product);
  return make_workload(product, files, options.seed);
}

}  // namespace clgemm::cli
