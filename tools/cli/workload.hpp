// A product and its data on the host, from files or random.
#pragma once

#include "cli/files.hpp"

#include "core/host_matrix.hpp"
#include "reference/verify.hpp"

namespace clgemm::cli {

/// All NaN. Its pages are in place, which makes a copy into it several times quicker.
HostMatrix blank(const Operand& operand);

/// Rounds as store_element does, and repeats a single matrix over a batch. If the type and the
/// layout agree already, nothing is copied.
HostMatrix converted(HostMatrix matrix, const Operand& operand);

struct Results {
  HostMatrix c;
  HostMatrix pre_activation = {};  ///< Empty unless the product has one.
};

/// Outputs are as before the call: NaN if they are not to be read.
struct Workload : ByRole<HostMatrix> {
  Product product;

  reference::Gemm gemm() const;
  /// With the pre-activation that is to be judged beside C.
  reference::Gemm gemm(const Results& results) const;
  /// None for a product without groups.
  std::vector<Index> group_offsets() const;
  /// A result as the product sees it.
  HostView view_of(const HostMatrix& result) const;
};

/// The same product with A and B as plain numbers of one type, to which their values are rounded.
Workload decoded(const Workload& workload, Type input, Type output);

/// Takes the files' matrices. What has no file is random.
Workload make_workload(const Product& product, std::uint64_t seed, Files* files = nullptr);

}  // namespace clgemm::cli
