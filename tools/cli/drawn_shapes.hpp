// Products that nothing was fitted to, from a seed. Each is named for its kind and a number, as in
// "deep-3", and has what else `common` says.
#pragma once

#include "cli/product_list.hpp"

namespace clgemm::cli {

/// Five shapes of each of eight kinds.
std::vector<ListedProduct> draw_shapes(const ProductOptions& common, std::uint64_t seed,
                                       bool for_cpu);

/// Layers with quantised weights, fp8 with each kind of scales, groups, and fused epilogues.
std::vector<ListedProduct> draw_models(const ProductOptions& common, std::uint64_t seed,
                                       bool for_cpu);
/// The type of A beside their quantised weights.
Type activations_of_models(const ProductOptions& common, bool for_cpu);

}  // namespace clgemm::cli
