#pragma once

#include "matrix_io/input_file.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

namespace clgemm::matrix_io {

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
