// Matrix files: NumPy's .npy, Matrix Market, text tables and raw dumps.
#pragma once

#include "matrix_io/input_file.hpp"

#include <vector>

namespace clgemm::matrix_io {

enum class FileFormat { npy, market, table, raw };

constexpr std::string_view name_of(FileFormat format) {
  return std::array{"npy", "mtx", "table", "raw"}.at(static_cast<std::size_t>(format));
}
using clgemm::name_of;

/// NumPy has no name for these.
constexpr bool is_saved_as_bytes(Type type) { return is_fp8(type) || has_blocks(type); }

/// What is not set is found out from the file.
struct TableOptions {
  /// ' ' stands for any run of blanks.
  std::optional<char> separator{};
  /// '.' or ','.
  std::optional<char> decimal_mark{};
  /// Whether the first row holds the names of the columns.
  std::optional<bool> header{};
  /// Whether the first column holds the names of the rows.
  std::optional<bool> index{};
  /// How many lines to pass over, unseen, at the top.
  std::optional<Index> skip_lines{};
  /// Whether to skip a row whose name starts with # or %, and a line of separators alone.
  std::optional<bool> comments{};
  /// What makes a flag apply to this file alone, such as "-a", for advice.
  std::string flag_suffix{};
};

/// A buffer as it was in memory.
struct RawOptions {
  Type type = Type::f32;
  Layout layout;
};

struct ReadOptions {
  std::optional<FileFormat> format{};
  TableOptions table{};
  /// Needed for a raw dump, and ignored for any other file.
  std::optional<RawOptions> raw{};
};

/// Printing may have moved a value x, or each part of it, by relative * |x| + absolute.
struct Digits {
  double relative = 0;
  double absolute = 0;
};

struct MatrixFile {
  /// In the file's own order and type. Text becomes f64 or c64, and integers other than int8 and
  /// int32 become f64.
  HostMatrix matrix;
  FileFormat format = FileFormat::npy;
  /// Of a .npy array, or of one in brackets. A vector is held as one row.
  int rank = 2;
  /// The file's type is an integer one that became f64.
  bool widened = false;
  /// Its elements are integers of two bytes, in which programs also keep the bits of f16 and bf16.
  bool may_be_bits = false;
  /// Its elements are single bytes that were kept as they are, and only called i8.
  bool holds_bytes = false;
  /// What a print says of its values, as with "dtype=float16".
  std::optional<Type> printed_type{};
  Digits digits{};
  /// What was skipped or assumed.
  std::vector<std::string> notes{};
};

/// The ways in which a file reads. Only a table can have several.
struct Readings {
  struct One {
    MatrixFile file;
    /// Those that choose it, if there are others.
    std::string flags{};
  };
  std::vector<One> all;
  /// The file, the line, and why there are several.
  std::string doubt{};

  /// The doubt, with each reading's shape and flags.
  std::string refusal() const;
};

/// An open file or pipe whose format is known and whose matrix is still to be read.
class MatrixSource {
 public:
  /// Without a format, the content and the name tell it.
  explicit MatrixSource(const std::filesystem::path& path, std::optional<FileFormat> format = {})
      : MatrixSource(InputFile(path), format) {}
  MatrixSource(InputFile file, std::optional<FileFormat> format);

  FileFormat format() const { return format_; }
  /// Says that a .npy array of single bytes holds no numbers, but the codes of some format.
  void keep_bytes() { keeps_bytes_ = true; }
  /// One of these can be called, once. `read` refuses a file that has several readings.
  Readings readings(const TableOptions& table = {}, const std::optional<RawOptions>& raw = {});
  MatrixFile read(const TableOptions& table = {}, const std::optional<RawOptions>& raw = {});

 private:
  InputFile file_;
  FileFormat format_;
  bool keeps_bytes_ = false;
};

MatrixFile read_matrix(const std::filesystem::path& path, const ReadOptions& options = {});

/// Which extents of 1 the shape of a .npy array lists.
struct Axes {
  bool batch = false, rows = true, cols = true;
};

/// That in which a file of this name is written.
std::optional<FileFormat> format_by_ending(const std::filesystem::path& path);

/// Throws what write_matrix would for this name, folder and batch, before any work is spent.
FileFormat check_writable(const std::filesystem::path& path, Index batch);

/// Writes the format that the name's ending asks for, without losing digits. The file appears
/// whole or not at all.
void write_matrix(const std::filesystem::path& path, const HostView& matrix, const Axes& axes = {});

}  // namespace clgemm::matrix_io
