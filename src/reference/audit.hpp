// Decides whether a routine left the right values in an output, and nothing else in its memory.
#pragma once

#include "reference/blas.hpp"
#include "reference/verify.hpp"

#include <string>

namespace clgemm::reference {

/// What a call is held to.
struct Standard {
  Type input;
  /// The inputs are whole numbers and the scalars short binary fractions, so that a sum is exact
  /// until it outgrows its type, and its result is rounded once.
  bool whole = false;
  F32Math math = F32Math::strict;
  bool samples = false;  ///< Of a large output, only every 31st diagonal is recomputed.
};

/// Every output that is named to it is a view of `before`, and is looked up in `after`.
class Audit {
 public:
  /// The two matrices must outlive it. Throws Error if their types or sizes differ.
  Audit(const HostMatrix& before, const HostMatrix& after, const Standard& standard);

  void expect(const Stored& output, const Formula& formula, const Slack& slack = {});
  /// These two hand large products to verify().
  void expect(const Update& update);
  void expect(const Solve& solve);

  /// The first wrong element, or else a change outside the outputs. Empty if there is neither.
  std::string fault() const;
  /// |result - exact| / |exact| in the Frobenius norm. For a solve, it measures the residual.
  double relative_error() const;

 private:
  Stored result(const Stored& output) const { return output.over(after_.bytes.data()); }
  bool is_large(const Stored& output, const std::vector<Product>& products) const;
  void verify_as_gemm(const Update& update, const std::function<Scalar(Position)>& got,
                      const Slack& slack);
  void check_real_diagonal(const Stored& output);
  void note(const Comparison& wrong);

  const HostMatrix &before_, &after_;
  Standard standard_;
  std::vector<Stored> outputs_;
  std::optional<Comparison> wrong_;
  long double error_squared_ = 0, exact_squared_ = 0;
};

}  // namespace clgemm::reference
