// A program does not depend on exact sizes, so a small product under the same plan builds it too.
#include "cli/cache_fill.hpp"

#include "cli/report.hpp"

namespace clgemm::cli {
namespace {

/// `size` if that is small, else about `limit`. Its alignment stays.
Index shrunk(Index size, Index limit) { return std::min(size, limit + size % 16); }

/// `limit` is a multiple of 16.
ProductOptions shrunk(ProductOptions product, Index limit) {
  const auto shrink = [](std::optional<Index>& size, Index to) {
    if (size) size = shrunk(*size, to);
  };
  for (auto* extent : {&product.m, &product.n, &product.k}) shrink(*extent, limit);
  product.batch = std::min<Index>(product.batch.value_or(1), 16);
  for (MatrixOptions* matrix : {&product.a, &product.b, &product.c}) {
    matrix->offset = shrunk(matrix->offset, 0);
    shrink(matrix->ld, limit + 16);
    shrink(matrix->stride, (limit + 16) * (limit + 32));
  }
  return product;
}

/// The smallest product found that has the plan's very source; at worst, the product itself.
ProductOptions stand_in(const Device& device, const ProductOptions& product, const Json& plan) {
  // A standby is a second program, chosen by size, whose source the plan does not show.
  const auto is_standby = [](const Json& launch) { return launch["kernel"] == "standby"; };
  if (std::ranges::any_of(plan["launches"], is_standby)) return product;
  for (const Index limit : {64, 256, 1024, 4096}) {
    try {
      ProductOptions small = shrunk(product, limit);
      const Json plans = device.explain(make_product(small), text(plan["name"]))["plans"];
      if (plans.at(0)["source"] == plan["source"]) return small;
    } catch (const Error&) {
      continue;  // The plan needs more work than that.
    }
  }
  return product;
}

}  // namespace

std::optional<std::string> build_programs(const Device& device, const ProductOptions& product,
                                          const std::string& forced) {
  const Json plans = device.explain(make_product(product), forced)["plans"];
  for (const Json& plan : plans) {
    std::string name = text(plan["name"]);
    try {
      const Workload workload = make_workload(
          stand_in(device, product, plan), [&](const Product& small) { device.check(small, {}); });
      const Buffers buffers(device, workload);
      Gemm(buffers, workload.product, name).enqueue();
      device.queue.finish();
      return name;
    } catch (const Error& error) {
      if (error.status() != Status::build_failed || &plan == &plans.back()) throw;
    }
  }
  return std::nullopt;
}

}  // namespace clgemm::cli
