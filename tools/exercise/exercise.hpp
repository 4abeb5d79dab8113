// One call of any routine, with seeded operands and a verdict on its result. Tests and benchmarks
// share it. It reaches the device through the public interface alone.
#pragma once

#include "core/host_matrix.hpp"
#include "core/structure.hpp"
#include "exercise/routines.hpp"

#include <CL/opencl.hpp>
#include <clgemm/blas.hpp>

#include <span>
#include <string>

namespace clgemm::exercise {

enum class Data {
  whole,  ///< Small whole numbers, and triangles that solve exactly: the result must be exact.
  random  ///< From -1 to 1, and triangles that are well conditioned: it must be within its bound.
};

/// A call in BLAS's own terms. A routine ignores what it does not have.
struct Spec {
  std::string routine;
  Type type = Type::f32;
  /// As BLAS means them: a stored A of level 2 is m x n, or n x n if it has a triangle, and vectors
  /// of level 1 have n elements. For a convolution, m counts filters and k channels.
  Index m = 1, n = 1, k = 1;
  Index below = 0, above = 0;  ///< A band with a triangle takes the one on its side.
  Index batch = 1;             ///< Or the length of a list.
  Order order = Order::row_major;
  bool transpose_a = false, transpose_b = false;
  bool conjugate = false;  ///< What is transposed is conjugated too.
  Side side = Side::left;
  Triangle triangle = Triangle::lower;  ///< Of the matrix as it is stored.
  bool unit_diagonal = false;
  Index increment_x = 1, increment_y = 1;
  Index padding = 0, offset = 0;  ///< For every operand.
  /// Where they must be real, their real parts. For "rot" they are c and s.
  Scalar alpha = 1, beta = 0;
  std::optional<Type> out = {};  ///< For an output that may have another type.
  Window window = {};
  Data data = Data::whole;
  unsigned seed = 1;
  std::int32_t index_base = 0;         ///< As in BlasOptions, for the call and for its judge.
  F32Math math = F32Math::by_default;  ///< Likewise.
  bool sampled = false;                ///< The judge recomputes only a sample of a large output.
};

std::string describe(const Spec& spec);

/// Memory for `count` elements, all NaN, with its pages in place.
HostMatrix poisoned(Type type, const Layout& layout, Index count);

/// A matrix or vector as it is stored, in memory of exactly its size with NaN in every gap, in what
/// the routine must ignore, and in an output that it must not read. A band has all of the
/// lines that BLAS gives it. An empty operand has no memory and a null buffer.
struct Operand {
  std::string name;  ///< As the library's errors name it: "A", "x", "result".
  HostMatrix host;
  Structure structure;
  Index start = 0;  ///< BLAS's offset: of the band's storage, or of a vector's lowest element.
  Index ld = 0;     ///< BLAS's leading dimension, or increment.
  bool written = false;
  cl::Buffer buffer;
  bool read = true;
  bool listed = false;  ///< The host has a batch, and the view is its first entry.
  bool transposed = false, conjugated = false;  ///< What the call does to its view.

  /// As it is stored: neither transposed nor conjugated.
  Matrix view() const;
  /// A stored element. Unlike the host's own, these know packed storage.
  Scalar at(Index entry, Index row, Index col) const;
  void set(Index entry, Index row, Index col, Scalar value);
};

struct Judgement {
  std::string fault;  ///< Empty if the result is right; else the first difference, in words.
  double relative_error = 0;
};

class Exercise {
 public:
  /// Throws an Error for an unknown routine, or a type that it does not take.
  explicit Exercise(Spec wanted);

  /// Change the values before upload().
  Operand& operand(std::string_view name);
  const Operand& operand(std::string_view name) const;

  /// Gives a buffer to each operand that has none.
  void upload(const cl::Context& context);
  /// Puts back what a call has written.
  void restore(const cl::CommandQueue& queue) const;
  void enqueue(const Handle& handle, const BlasOptions& options = {}) const;
  /// The memory of each operand that is written, in their order, after all that is in the queue.
  std::vector<HostMatrix> download(const cl::CommandQueue& queue) const;
  /// Against the CPU reference, after exactly one call. What is not output must be untouched. A
  /// solve is judged by its residual.
  Judgement judge(std::span<const HostMatrix> results) const;

  double flops() const;
  /// The least that a call reads and writes.
  double bytes() const;

  Spec spec;
  std::vector<Operand> operands;
  std::vector<GemmEntry> gemm_entries;  ///< Not evenly spaced, and each with scalars of its own.
  std::vector<AxpyEntry> axpy_entries;
};

}  // namespace clgemm::exercise
