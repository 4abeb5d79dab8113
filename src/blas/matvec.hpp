// A matrix of any storage times a vector, in a GPU's work-groups. See cl_kernels/blas/matvec.cl.
#pragma once

#include "blas/mirror.hpp"
#include "blas/source.hpp"

namespace clgemm::blas {

/// The launches that multiply by one matrix. The views have been claimed, and none is empty. The
/// vectors are columns of one type: the matrix's, or that of its sums.
class MatVec {
 public:
  MatVec(Steps& steps, const View& a, Mirror mirror, const View& x, const View& y);

  /// y = alpha * A * x + beta * y. It may take the workspace.
  void multiply(Scalar alpha, Scalar beta);
  /// x = A * x, for a triangle. It may take the workspace.
  void multiply_in_place();

  /// y[rows] -= A[rows, cols] * x[cols]. Both ranges start at multiples of 16.
  void subtract(Range rows, Range cols);

 private:
  /// Member for member as Product in cl_kernels/blas/matvec_terms.cl.
  struct Argument {
    RegionArgument along, down;
    Index real_diagonal;
    arguments::View x, y;
    arguments::Scalar alpha, beta;
    Range rows, cols;
    Index batch;
    Index block, spans;
    Index blocks;
  };

  void set_operands(const View& a, Mirror mirror, const View& x, const View& y);
  bool is_aligned() const;
  /// Whether a few work-items, each with many loads in flight, are to keep the memory busy. They
  /// start sooner than many would, and seldom need spans.
  bool reaches_far() const;
  /// Of the matrix, for each work-item.
  Index runs_in_flight() const;
  ProgramSource make_source() const;

  /// The most terms that a row has.
  Index depth() const;
  /// How long the memory takes for all rows' terms.
  double launches_to_read() const;
  Index choose_block() const;
  Index count_spans() const;
  /// Sets the block and the spans.
  void divide(bool may_split);
  Index partial_bytes() const;
  /// Of so many rows with so many terms each, in one job.
  Index turns(Index rows, Index terms) const;

  /// Whether to read a symmetric matrix once, which takes a second launch and many partial sums.
  bool takes_squares() const;

  /// Into `partials` and from there to y, or if that is null straight to y.
  void launch_jobs(cl_mem partials);
  void launch_squares(cl_mem partials);
  void launch_add_spans(cl_mem partials, const std::function<void(Trial&)>& proof);
  void launch_in_place();

  /// A small product for this program, whatever the storage of its matrix.
  struct Round;
  std::vector<Round> rounds(Trial& trial, Index n) const;
  enum class Way { whole, spans, squares };
  void prove_products(Trial& trial, Index n, std::initializer_list<Way> ways) const;
  void prove_in_place(Trial& trial) const;

  Steps* steps_;
  View a_, x_, y_;
  Index items_;
  Index run_;     ///< Elements that a work-item moves at a time.
  Index square_;  ///< The side of matvec_squares.cl's jobs, or 0 if the program lacks them.
  bool plain_;    ///< Whether the program is for dense matrices alone.
  bool dots_, axpys_, aligned_;
  Argument product_{};
  ProgramSource source_;
};

}  // namespace clgemm::blas
