// The files of one product: read, fitted to one another, and held to the range of its types. What
// does not fit is a UsageError.
#pragma once

#include "cli/product.hpp"

#include <array>
#include <utility>

namespace clgemm::cli {

/// Its matrix is as the product sees it: after any transposition.
struct File : matrix_io::MatrixFile {
  std::string name;

  HostView view() const { return matrix.view(); }
  bool is_text() const {
    return format == matrix_io::FileFormat::market || format == matrix_io::FileFormat::table;
  }
  /// Nothing for text that names none, and for the integers that became f64.
  std::optional<Type> own_type() const {
    return is_text() || widened ? printed_type : std::optional(matrix.type);
  }
};

struct Files {
  std::optional<File> a, b, initial_c, bias, a_scales, b_scales, gate, residual, offsets;
  std::optional<File> result, pre_activation;  ///< Someone's, to be checked.

  /// Those that are there, under their names in a report.
  std::vector<std::pair<const char*, const File*>> given() const;
  /// The shape that NumPy's matmul would give.
  matrix_io::Axes result_axes() const;
};

/// Completes the options with the files' extents and orders. Their bias becomes "row" or "col", and
/// their gate and residual "random".
Files read_files(ProductOptions& options, const std::string& result = "");

// file_bits.cpp

/// Gives files of 2-byte integers, or of no type, the 16-bit type that the options or A name.
void adopt_bits(Files& files, const ProductOptions& options);

// file_codes.cpp

/// Whether they ask for mixed types, fp8, blocks or scales.
bool is_coded(const ProductOptions& options);
/// A file of blocks has a row for each row of A or column of B, whatever the flags say.
void lay_blocks_along_k(ProductOptions& options);
/// Gives files of bytes the type that the options name. If those name B's alone, or only scales,
/// gives them the types of the files.
void adopt_codes(Files& files, ProductOptions& options);
/// Refuses blocks that are not whole, and types or scales that do not go together.
void check_codes(const Product& product);
/// For the message that A and B do not fit: the blocks as which B would.
std::string hint_on_codes(const Files& files);

// file_scales.cpp

/// Orients the scales as their matrix is in the product.
ScaleBlocks fit_scales(File& file, bool is_b, const ProductOptions& options);
Index count_groups(File& file);
void fit_offsets(const File& file, const Files& files, const ProductOptions& options);

// file_shapes.cpp

/// "2 x 3", "a vector of 6" or "a batch of 4 of 2 x 3".
std::string shape_of(const Layout& layout);
std::string shape_of(const File& file);

/// Transposes A and B as asked, gives the options the extents that the files have, and gives the
/// files that lie as C does the shape of the product.
void fit_shapes(ProductOptions& options, Files& files);
/// "row" or "col".
std::string fit_bias(File& bias, const ProductOptions& options);

// file_range.cpp

/// Without a type in the options, the narrowest that holds A and B. Refuses sums that would wrap
/// and, unless there is a result to judge, lost inputs.
Product make_product(ProductOptions options, const Files& files);
/// If rounding the files and the scalars to their types would cost some row or column of C far more
/// than rounding in range does. Tiny values among larger ones are harmless.
void refuse_lost_inputs(const Product& product, const Files& files);
/// Likewise, if the sums or the elements of some row or column of C are themselves that small.
void refuse_lost_results(const Product& product, const Files& files);
/// Moves a file's elements into an operand, whose type must hold each of them.
HostMatrix take_matrix(File& file, const Operand& operand);
/// Without a file, all are 1.
HostMatrix take_scales(std::optional<File>& file, const Operand& operand);

}  // namespace clgemm::cli
