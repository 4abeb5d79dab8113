// A matrix of any storage times a vector, on a CPU's threads. See cl_kernels/blas/panel_sums.cl.
#pragma once

#include "blas/mirror.hpp"
#include "blas/panel.hpp"

namespace clgemm::blas {

/// The launches that multiply by one matrix. The views have been claimed, and none is empty. The
/// vectors are columns of one type: the matrix's, or that of its sums.
class PanelProduct {
 public:
  PanelProduct(Steps& steps, const View& a, Mirror mirror, const View& x, const View& y);

  /// y = alpha * A * x + beta * y. It may take the workspace.
  void multiply(Scalar alpha, Scalar beta);
  /// x = A * x, for a triangle. It may take the workspace.
  void multiply_in_place();

  /// y[rows] -= A[rows, cols] * x[cols]
  void subtract(Range rows, Range cols);
  /// x[rows] = inverse(A[rows, rows]) * x[rows], with one thread for each entry of the batch.
  void solve(Range rows);

 private:
  /// Member for member as Product in cl_kernels/blas/panel_sums.cl.
  struct Argument {
    RegionArgument a;
    Index hermitian;
    arguments::View x, y;
    arguments::Scalar alpha, beta;
    Range rows, cols;
    Index batch;
    Index block, blocks;
    Index spans;
    Index squares;
    Index lead;
  };

  bool is_mirrored() const { return dots_ && axpys_; }
  ProgramSource source(std::string_view kernels) const;
  void set_scalars(Scalar alpha, Scalar beta);

  /// The most terms that a row has.
  Index depth() const;
  /// How many cores an entry of the batch would keep busy for longer than a launch takes.
  Index cores_worth_a_launch() const;

  /// Each of these sets the jobs.
  void cut_rows(Index blocks);
  void cut_into_blocks();
  void cut_into_spans();
  void cut_into_squares(Index blocks);

  /// Null if there is no room.
  cl_mem take_partials();
  /// Into `partials` and from there to y, or if that is null straight to y.
  void launch_jobs(cl_mem partials);
  void launch_solve();

  /// Small operands for this program, in each kind of storage.
  struct Round;
  std::vector<Round> rounds(Trial& trial, bool triangular) const;
  void prove_products(Trial& trial) const;
  void prove_solves(Trial& trial) const;

  Steps* steps_;
  View a_, x_, y_;
  bool dots_, axpys_;
  bool conjugated_;  ///< Whether the kernels compute the conjugate of the product.
  Panels panels_;
  Argument product_;
};

}  // namespace clgemm::blas
