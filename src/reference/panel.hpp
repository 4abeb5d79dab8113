// A window of any view, converted to f64: the only form that the arithmetic sees.
#pragma once

#include "reference/problem.hpp"

namespace clgemm::reference {

/// Every so many rows, or columns.
struct Lines {
  Index first = 0, step = 1;

  Index operator[](Index i) const { return first + i * step; }
  /// How many of them come before `end`.
  Index before(Index end) const { return end <= first ? 0 : (end - first - 1) / step + 1; }
  Lines from(Index i) const { return {(*this)[i], step}; }
};

/// Where some rows and columns of one entry cross.
struct Window {
  Index entry = 0;
  Lines row, col;
  Index rows = 0, cols = 0;
};

/// Row-major planes, with the padding that add_product() needs. Their memory serves again.
class Panel {
 public:
  explicit Panel(const Problem& problem)
      : tolerance_(&problem.tolerance), complex_(is_complex(problem.type)) {}

  void load(const Input& input, const Window& window);
  /// Makes it so many zeros.
  void clear(Index rows, Index cols);

  Scalar at(Index i, Index j) const {
    return {real[i * pitch + j], complex_ ? imag[i * pitch + j] : 0};
  }
  double size_at(Index i, Index j) const { return size[i * pitch + j]; }

  Index pitch = 0;  ///< It depends on the number of columns alone.
  std::vector<double> real;
  std::vector<double> imag;  ///< Empty in a real problem.
  std::vector<double> size;  ///< Tolerance::size() of each element.

 private:
  void resize(Index rows, Index cols);
  void decode(const Input& input, const Window& window);
  void scale(const Input& input, const Window& window);

  const Tolerance* tolerance_;
  bool complex_;
};

}  // namespace clgemm::reference
