#include "cli/workload.hpp"

#include "cli/host_data.hpp"
#include "cli/progress_bar.hpp"

#include <random>

namespace clgemm::cli {
namespace {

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
