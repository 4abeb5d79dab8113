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
  /// A NaN that takes one bit, as for an empty field.
  void push_gap() { is_stored_.push_back(false); }
  /// Drops the last values, or adds gaps.
  void resize(Index size);
  Index size() const { return std::ssize(is_stored_); }
  Type type() const { return first_complex_ ? Type::c64 : Type::f64; }

  /// Gives back the memory of the values before `index`, which must grow from call to call.
  Scalar take(Index index);

 private:
  struct Chunk {
    std::vector<double> real;
    /// Ends with the chunk's last complex value.
    std::vector<double> imaginary;
  };

  void add_chunk();
  void drop_stored();

  const InputFile& file_;
  std::vector<Chunk> chunks_;
  std::vector<bool> is_stored_;
  /// These count only what is in the chunks.
  Index stored_ = 0;
  Index stored_passed_ = 0;
  std::optional<Index> first_complex_;
  Index passed_ = 0;
  Index released_chunks_ = 0;
};

}  // namespace clgemm::matrix_io
