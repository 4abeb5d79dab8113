// The files of one product, read and fitted to one another.
#pragma once

#include "cli/options.hpp"

namespace clgemm::cli {

/// Its matrix is as the product sees it: after any transposition.
struct File : matrix_io::MatrixFile {
  std::string name;

  bool is_text() const {
    return format == matrix_io::Format::market || format == matrix_io::Format::table;
  }
  /// Nothing for text that names none, and for the integers that became f64.
  std::optional<Type> own_type() const {
    return is_text() || widened ? printed_type : std::optional(matrix.type);
  }
};

struct Files {
  std::optional<File> a, b, initial_c, bias;
  std::optional<File> result;  ///< Someone's C, to be checked.

  /// The shape that NumPy's matmul would give.
  matrix_io::Axes result_axes() const;
};

/// Completes the options with the files' extents and orders. Their bias becomes "row" or "col".
Files read_files(ProductOptions& options, const std::string& result = "");

}  // namespace clgemm::cli
