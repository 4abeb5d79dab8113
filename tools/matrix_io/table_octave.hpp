// What Octave and MATLAB write around a matrix's rows.
#pragma once

#include "core/host_matrix.hpp"
#include "matrix_io/line_scanner.hpp"

#include <optional>
#include <string_view>
#include <vector>

namespace clgemm::matrix_io {

/// The 9 of "Columns 9 through 16:", which heads a block of a displayed matrix.
std::optional<Index> first_column_in(std::string_view line);

/// The 1000 of "1.0e+03 *" or "Common scale factor is 1000".
std::optional<double> scale_factor_in(std::string_view line);

/// The comments with which Octave's save describes a variable.
class SavedVariable {
 public:
  /// Reads on if the comment announces a line of extents.
  void read_comment(std::string_view comment, LineScanner& lines);

  bool is_present() const { return has_type_; }
  /// The shape, if it was given and has no elements.
  std::optional<Layout> empty_layout(const InputFile& file) const;
  /// The variable that the file's rows of numbers stand for.
  HostMatrix arrange(const InputFile& file, HostMatrix table) const;

 private:
  void read_type(std::string_view type, const LineScanner& lines);
  void read_extents(LineScanner& lines);

  bool has_name_ = false;
  bool has_type_ = false;
  bool is_diagonal_ = false;
  bool is_range_ = false;
  std::optional<Index> rows_;
  std::optional<Index> cols_;
  /// Set if the values stand one a line, column by column.
  std::optional<Index> pages_;
};

}  // namespace clgemm::matrix_io
