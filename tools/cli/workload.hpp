// A product and its data on the host, from files or random.
#pragma once

#include "cli/files.hpp"
#include "cli/product.hpp"
#include "core/host_matrix.hpp"
#include "reference/verify.hpp"

#include <functional>

namespace clgemm::cli {

struct Workload {
  Product product;
  HostMatrix a, b, c, bias;  ///< C as it is before the call: NaN if it is not to be read.

  /// `computed` is the product, perhaps in another math mode or without its bias and activation.
  reference::Gemm gemm(const Product& computed) const;
  reference::Verdict verify(const HostMatrix& result, const Product& computed) const;
  /// A matrix like C whose pages are in place, which makes a copy into it several times quicker.
  HostMatrix room_for_result() const;
  /// A result as the product sees it.
  HostView view_of(const HostMatrix& result) const;
};

/// Takes the files' matrices. What has no file is random.
Workload make_workload(const Product& product, Files& files, std::uint64_t seed);

/// Likewise, from the files that the options name. `check` sees the product before memory is spent
/// on it.
Workload make_workload(ProductOptions options, const std::function<void(const Product&)>& check);

}  // namespace clgemm::cli
