#include "matrix_io/table_array.hpp"

#include "core/text.hpp"
#include "matrix_io/allocate.hpp"
#include "matrix_io/table_text.hpp"
#include "matrix_io/text.hpp"

#include <array>

namespace clgemm::matrix_io {
namespace {

constexpr std::string_view punctuation = "[]{},;";

/// What stands before the first bracket, such as "c = array(".
std::string_view prefix_of(std::string_view line) {
  return line.substr(0, line.find_first_of("[{"));
}

/// Lists that stand one after another, and rows that a semicolon parts, count as the items of one
/// more list, at depth 0.
class ArrayReader {
 public:
  explicit ArrayReader(LineScanner& lines) : lines_(lines), values_(lines.file()) {}

  MatrixFile read() {
    do {
      const std::string_view line = trimmed(lines_.rest());
      if (depth_ > 0 || opens_array(line))
        read_line();
      else if (!line.empty())
        pass_footer(line);
    } while (lines_.next_line());
    if (depth_ > 0) lines_.fail("the file ends before the array's closing bracket");
    if (counts_[0] > 1) notes_.push_back(formatted("took {} lists for the rows", counts_[0]));
    return {.matrix = gather(),
            .rank = counts_[0] == 1 ? rank_ : 2,
            .digits = digits_.digits(),
            .notes = notes_};
  }

 private:
  void read_line() {
    // NumPy wraps a vector before column 75; any other line break within a list ends a row.
    const std::size_t length = lines_.rest().size();
    if (depth_ == 0) {
      const std::string_view prefix = prefix_of(lines_.rest());
      is_assigned_ = prefix.find('=') != std::string_view::npos && !prefix.ends_with('(');
      if (counts_[0] > 0 && (is_assigned_ || rank_ > 1 || has_footer_)) fail_on_second();
      lines_.skip(prefix.size());
    }
    while (read_token()) {
    }
    const bool wrapped = !is_assigned_ && length >= 36 && length <= 80;
    row_ends_ |= depth_ == 1 && rank_ == 1 && !wrapped;
  }

  bool read_token() {
    lines_.skip_blanks();
    const std::string_view text = lines_.rest();
    if (text.empty() || (is_one_of(text[0], "#%/") && is_comment(text))) return false;
    if (depth_ == 0 && !is_one_of(text[0], "[{,")) {
      if (text[0] == ')' || text[0] == ';' || is_letter(text[0])) return false;
      lines_.fail(formatted("{} follows the array's closing bracket", excerpt(text)));
    }
    const std::size_t length = word_length(text, punctuation);
    if (length > 0) add(text.substr(0, length));
    if (text[0] == '[' || text[0] == '{') open();
    if (text[0] == ']' || text[0] == '}') close();
    if (text[0] == ';' && depth_ > 1) lines_.fail("a semicolon stands within nested brackets");
    row_ends_ |= text[0] == ';';
    lines_.skip(std::max<std::size_t>(length, 1));
    return true;
  }

  void open() {
    if (depth_ == 0 && counts_[0] > 0 && rank_ > 1) fail_on_second();
    if (depth_ == deepest) lines_.fail("the array has more than 3 dimensions");
    ++counts_[depth_];
    counts_[++depth_] = 0;
    row_ends_ = false;
  }

  void close() {
    const Index count = counts_[depth_];
    if (count == 0) lines_.fail("the list is empty");
    if (extents_[depth_] != 0 && extents_[depth_] != count)
      lines_.fail(formatted("the list has {}, but those before it have {}", counted(count, "item"),
                            extents_[depth_]));
    extents_[depth_--] = count;
  }

  void add(std::string_view word) {
    const auto number = numbers_.read(word, false, digits_);
    if (!number) lines_.fail(why_not_a_number(word));
    if (rank_ == 0) rank_ = depth_;
    if (rank_ != depth_) lines_.fail("numbers stand at different depths of brackets");
    if (row_ends_ && depth_ == 1 && counts_[1] > 0) {
      close();
      open();
    }
    row_ends_ = false;
    ++counts_[depth_];
    values_.push(*number);
  }

  void pass_footer(std::string_view line) {
    if (is_comment(line)) return;
    if (!is_letter(line[0])) fail_on_second();
    if (!std::exchange(has_footer_, true))
      notes_.push_back(
          formatted("skipped the text from line {}: {}", lines_.line(), excerpt(line)));
  }

  [[noreturn]] void fail_on_second() const {
    lines_.fail("more follows the array; a file holds one matrix");
  }

  HostMatrix gather() {
    extents_[0] = counts_[0];
    const Layout layout = Layout::dense(extents_[rank_ - 1], extents_[rank_], Order::row_major,
                                        rank_ == deepest ? extents_[1] : 1);
    HostMatrix matrix = allocate(lines_.file(), values_.type(), layout);
    Index next = 0;
    matrix.generate([&](Index, Index, Index) { return values_.take(next++); });
    return matrix;
  }

  static constexpr int deepest = 3;

  LineScanner& lines_;
  ValueStore values_;
  NumberReader numbers_{'.'};
  DigitCounter digits_;
  std::vector<std::string> notes_;
  /// Per depth, the items of the open list, and those of the lists that have closed.
  std::array<Index, deepest + 1> counts_{};
  std::array<Index, deepest + 1> extents_{};
  int depth_ = 0;
  /// The depth of the numbers.
  int rank_ = 0;
  bool row_ends_ = false;
  bool is_assigned_ = false;
  bool has_footer_ = false;
};

}  // namespace

bool opens_array(std::string_view line) {
  const std::string_view prefix = prefix_of(line);
  if (prefix.size() == line.size() || row_label_length(line) > prefix.size()) return false;
  if (const auto name = trimmed(prefix); !name.empty() && !is_one_of(name.back(), "=:("))
    return false;
  line.remove_prefix(prefix.size());
  take_while(line, [](char c) { return is_blank(c) || c == '[' || c == '{'; });
  DigitCounter unused;
  return line.empty() ||
         NumberReader('.').read(line.substr(0, word_length(line, punctuation)), false, unused);
}

MatrixFile read_array(LineScanner& lines) { return ArrayReader(lines).read(); }

}  // namespace clgemm::matrix_io
