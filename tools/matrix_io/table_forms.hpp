// Text that states its own shape: arrays in brackets, and what Octave and MATLAB write around rows.
#pragma once

#include "matrix_io/input_file.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

namespace clgemm::matrix_io {

/// As NumPy, PyTorch and Python print one, and as Octave and C spell one.
bool opens_array(std::string_view line);
/// From the line that opens it to the end of the file.
MatrixFile read_array(const InputFile& file, Lines lines, std::vector<std::string> notes);

/// The type that a print names above or below its values, as in "dtype=torch.float16".
std::optional<Type> type_named_in(std::string_view text);

/// The 9 of "Columns 9 through 16:", which heads a block of a displayed matrix.
std::optional<Index> first_column_in(std::string_view line);
/// The 1000 of "1.0e+03 *" or "Common scale factor is 1000".
std::optional<double> scale_factor_in(std::string_view line);

/// The comments with which Octave's save describes a variable.
struct SavedVariable {
  /// Moves `lines` past the extents of an array, which are no comment.
  SavedVariable(const InputFile& file, Lines& lines);
  /// The variable that the file's rows of numbers stand for.
  HostMatrix arrange(const InputFile& file, HostMatrix table) const;

  /// Empty if the file is not Octave's.
  std::string_view type;
  std::optional<Layout> layout;
  /// The values stand one a line, column by column.
  bool is_flat = false;
};

}  // namespace clgemm::matrix_io
