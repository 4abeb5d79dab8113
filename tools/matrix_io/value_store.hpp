// The values of a text whose shape and type are known only at its end.
#pragma once

#include "core/host_matrix.hpp"
#include "matrix_io/input_file.hpp"

#include <optional>
#include <vector>

namespace clgemm::matrix_io {

struct Number {
  Scalar value;
  bool is_complex = false;
};

/// Grows in chunks, so that nothing is copied, and fails `file` before memory runs out.
class ValueStore {
 public:
  explicit ValueStore(const InputFile& file) : file_(file) {}

  void push(const Number& number);
  /// Drops the last values, or adds NaNs.
  void resize(Index size);
  Index size() const { return size_; }
  Type type() const { return first_complex_ ? Type::c64 : Type::f64; }

  /// Gives back the memory of the values before `index`.
  Scalar take(Index index);

 private:
  struct Chunk {
    std::vector<double> real;
    /// Ends with the chunk's last complex value.
    std::vector<double> imaginary;
  };

  void add_chunk();

  const InputFile& file_;
  std::vector<Chunk> chunks_;
  Index size_ = 0;
  Index released_ = 0;
  std::optional<Index> first_complex_;
};

}  // namespace clgemm::matrix_io
