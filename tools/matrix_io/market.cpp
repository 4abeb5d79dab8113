// Matrix Market: a banner, the sizes, and one entry a line.
#include "matrix_io/formats.hpp"

namespace clgemm::matrix_io {
namespace {

enum class Field { real, integer, complex, pattern };
enum class Symmetry { general, symmetric, skew, hermitian };

class MarketReader {
 public:
  explicit MarketReader(InputFile& file) : file_(file) {}

  MatrixFile read() {
    read_banner();
    read_sizes();
    array_ ? read_array() : read_coordinates();
    if (next_words()) file_.fail("too many entries: the header promises {}", entries_);
    return {.matrix = std::move(matrix_), .rank = vector_ ? 1 : 2, .digits = digits_.digits(file_)};
  }

 private:
  void read_banner() {
    std::string_view line;
    while (take_word(line).empty()) line = file_.next_line().value_or("%");
    vector_ = keyword(line, {"matrix", "vector"}) == 1;
    array_ = keyword(line, {"array", "coordinate"}) == 0;
    // The last two are not in the standard, but SciPy and others write them.
    field_ = Field{
        keyword(line, {"real", "integer", "complex", "pattern", "double", "unsigned-integer"}) % 4};
    symmetry_ = Symmetry{keyword(line, {"general", "symmetric", "skew-symmetric", "hermitian"})};
    if (vector_ && symmetry_ != Symmetry::general) file_.fail("a vector has no symmetry");
    if (array_ && field_ == Field::pattern)
      file_.fail("a pattern needs the coordinate format, not array");
  }

  void read_sizes() {
    if (!next_words()) file_.fail("the file is truncated: it ends before the matrix's size");
    expect_words(axes() + (array_ ? 0 : 1), formatted("{}{}", vector_ ? "length" : "rows, columns",
                                                      array_ ? "" : ", entries"));
    const Index rows = vector_ ? 1 : size(words_[0]);
    const Index cols = size(words_[axes() - 1]);
    const Layout layout = checked_layout(file_, rows, cols, Order::col_major);
    if (symmetry_ != Symmetry::general && rows != cols)
      file_.fail("a matrix with a symmetry must be square, not {} x {}", rows, cols);

    if (!array_)
      entries_ = size(words_.back());
    else if (symmetry_ == Symmetry::general)
      entries_ = rows * cols;
    else
      entries_ = rows * (symmetry_ == Symmetry::skew ? rows - 1 : rows + 1) / 2;

    // Each number takes a digit and, but for the last, a separator.
    if (const auto left = file_.bytes_left(); left && entries_ > (*left + 1) / 2 / entry_words())
      file_.fail("too few entries: the header promises {}, but only {} bytes follow it", entries_,
                 *left);
    matrix_ = allocate(file_, field_ == Field::complex ? Type::c64 : Type::f64, layout);
  }

  void read_array() {
    const auto first_row = [&](Index col) {
      return symmetry_ == Symmetry::general ? 0 : symmetry_ == Symmetry::skew ? col + 1 : col;
    };
    for (Index col = 0; entries_read_ < entries_; ++col)
      for (Index row = first_row(col); row < matrix_.layout.rows; ++row) {
        next_entry();
        place(row, col, value());
      }
  }

  void read_coordinates() {
    bool above = false, below = false;
    while (entries_read_ < entries_) {
      next_entry();
      const Index row = vector_ ? 0 : index(words_[0], "row", matrix_.layout.rows);
      const Index col =
          index(words_[axes() - 1], vector_ ? "index" : "column", matrix_.layout.cols);
      above |= row < col;
      below |= row > col;
      // Mirroring a matrix that is listed in full would silently double it.
      if (above && below && symmetry_ != Symmetry::general)
        file_.fail(
            "entries lie on both sides of the diagonal; list one triangle, or declare the "
            "matrix general");
      place(row, col, matrix_.at(0, row, col) + value());
    }
  }

  void place(Index row, Index col, Scalar value) {
    matrix_.set(0, row, col, value);
    if (symmetry_ == Symmetry::general) return;
    const bool skew = symmetry_ == Symmetry::skew, hermitian = symmetry_ == Symmetry::hermitian;
    if (row != col)
      return matrix_.set(0, col, row, skew ? -value : hermitian ? std::conj(value) : value);
    if (skew && value != 0.0) file_.fail("the diagonal of a skew-symmetric matrix must be zero");
    if (hermitian && value.imag() != 0)
      file_.fail("the diagonal of a hermitian matrix must be real");
  }

  /// Splits the next line that holds more than blanks and a comment.
  bool next_words() {
    words_.clear();
    while (words_.empty()) {
      const auto line = file_.next_line();
      if (!line) return false;
      std::string_view rest = line->substr(0, line->find('%'));
      for (auto word = take_word(rest); !word.empty(); word = take_word(rest))
        words_.push_back(word);
    }
    return true;
  }

  int axes() const { return vector_ ? 1 : 2; }

  int entry_words() const {
    const int value_words = field_ == Field::pattern ? 0 : field_ == Field::complex ? 2 : 1;
    return (array_ ? 0 : axes()) + value_words;
  }

  void next_entry() {
    if (!next_words())
      file_.fail("too few entries: the file ends after {} of {}", entries_read_, entries_);
    if (std::ssize(words_) != entry_words()) expect_words(entry_words(), meaning_of_entry());
    ++entries_read_;
  }

  std::string meaning_of_entry() const {
    const std::string value = field_ == Field::complex ? "real part, imaginary part" : "value";
    if (array_) return field_ == Field::complex ? value : "one entry a line, column by column";
    return (vector_ ? "index" : "row, column") + (field_ == Field::pattern ? "" : ", " + value);
  }

  void expect_words(int count, std::string_view meaning) const {
    if (std::ssize(words_) != count)
      file_.fail("expected {} ({}), but found {}: {}", counted(count, "number"), meaning,
                 words_.size(), excerpt({words_.front().begin(), words_.back().end()}));
  }

  /// Takes a word from `line`, and returns its place among the choices.
  int keyword(std::string_view& line, std::initializer_list<std::string_view> choices) const {
    const std::string_view word = take_word(line);
    const auto found = std::ranges::find(choices, lower_case(word));
    if (found == choices.end())
      file_.fail("expected {} in the banner, but found {}", joined(choices, " or "),
                 word.empty() ? "nothing" : excerpt(word));
    return static_cast<int>(found - choices.begin());
  }

  Scalar value() {
    if (field_ == Field::pattern) return 1;
    if (field_ == Field::real) return real(words_.back());
    if (field_ == Field::complex) return {real(words_[words_.size() - 2]), real(words_.back())};
    return exact_f64(file_, integer(words_.back()));
  }

  double real(std::string_view word) {
    if (const auto number = parse_real(word)) {
      digits_.add(word, *number);
      return *number;
    }
    file_.fail("{} is not a number that f64 can hold{}", excerpt(word),
               contains(word, ",") ? "; use a decimal point and no commas" : "");
  }

  Index integer(std::string_view word) const {
    if (const auto number = parse_integer(word)) return *number;
    file_.fail("{} is not a 64-bit integer", excerpt(word));
  }

  Index size(std::string_view word) const {
    const Index number = integer(word);
    if (number < 0) file_.fail("the size {} is negative", number);
    return number;
  }

  Index index(std::string_view word, std::string_view axis, Index extent) const {
    const Index number = integer(word);
    if (number < 1 || number > extent)
      file_.fail("{} {} is out of the range 1 to {}", axis, number, extent);
    return number - 1;
  }

  InputFile& file_;
  bool vector_ = false;
  bool array_ = false;  ///< Or else it lists coordinates.
  Field field_{};
  Symmetry symmetry_{};
  Index entries_ = 0, entries_read_ = 0;
  std::vector<std::string_view> words_;
  DigitCounter digits_;
  HostMatrix matrix_;
};

}  // namespace

bool starts_like_market(std::string_view start) {
  take_prefix(start, byte_order_mark);
  const std::string word = lower_case(take_word(start));
  // printf("%%MatrixMarket") prints a single percent sign.
  return word == "%%matrixmarket" || word == "%matrixmarket";
}

MatrixFile read_market(InputFile& file) {
  file.decode();
  return MarketReader(file).read();
}

void write_market(AtomicFile& file, const HostView& matrix) {
  const Layout& layout = matrix.layout;
  const bool complex = is_complex(matrix.type);
  const char* field = is_integer(matrix.type) ? "integer" : complex ? "complex" : "real";
  file.write(formatted("%%MatrixMarket matrix array {} general\n{} {}\n", field, layout.rows,
                       layout.cols));
  if (layout.empty()) return;

  for (Index col = 0; col < layout.cols; ++col)
    for (Index row = 0; row < layout.rows; ++row) {
      // The digits of the f64, whatever the type: f32's shorter ones read back as another f64.
      const Scalar value = matrix.at(0, row, col);
      file.write(complex ? formatted("{} {}\n", value.real(), value.imag())
                         : formatted("{}\n", value.real()));
    }
}

}  // namespace clgemm::matrix_io
