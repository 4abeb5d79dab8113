// An array in brackets states its own shape.
#include "matrix_io/table/table.hpp"

namespace clgemm::matrix_io::table {
namespace {

/// Lists that stand one after another, and rows that a semicolon parts, count as the items of one
/// more list, at depth 0.
struct Walk {
  static constexpr int deepest = 3;

  const InputFile& file;
  Lines lines;
  std::vector<Scalar> values{};
  DigitCounter digits{};
  /// Per depth, the items of the open list, and those of the lists that have closed.
  std::array<Index, deepest + 1> counts{}, extents{};
  /// The rank is the depth of the numbers.
  int depth = 0, rank = 0;
  bool row_ends = false, is_assigned = false, has_footer = false, is_complex = false;

  void run() {
    while (const auto text = lines.next()) {
      std::string_view line = trimmed(*text);
      if (depth == 0) {
        if (line.empty() || is_comment(line)) continue;
        const bool opens = opens_array(line);
        has_footer |= !opens;
        if (!opens && is_letter(line[0])) continue;
        const std::string_view prefix = line.substr(0, line.find_first_of("[{"));
        is_assigned = contains(prefix, "=") && !prefix.ends_with('(');
        if (has_footer || (counts[0] > 0 && is_assigned)) fail_on_second();
        line.remove_prefix(prefix.size());
      }
      while (take_token(line)) take_while(line, is_blank);
      // NumPy wraps a vector before column 75; any other line break within a list ends a row.
      const bool wrapped = !is_assigned && text->size() >= 36 && text->size() <= 80;
      row_ends |= depth == 1 && rank == 1 && !wrapped;
    }
    if (depth > 0) fail("the file ends before the array's closing bracket");
    extents[0] = counts[0];
  }

  bool take_token(std::string_view& line) {
    if (line.empty() || (is_one_of(line[0], "#%/") && is_comment(line))) return false;
    if (depth == 0 && !is_one_of(line[0], "[{,")) {
      if (is_one_of(line[0], ");") || is_letter(line[0])) return false;
      fail(formatted("{} follows the array's closing bracket", excerpt(line)));
    }
    const std::size_t length = word_length(line, "[]{},;");
    if (length > 0) add(line.substr(0, length));
    if (is_one_of(line[0], "[{")) open();
    if (is_one_of(line[0], "]}")) close();
    if (line[0] == ';' && depth > 1) fail("a semicolon stands within nested brackets");
    row_ends |= line[0] == ';';
    line.remove_prefix(std::max<std::size_t>(length, 1));
    return true;
  }

  void open() {
    if (depth == 0 && rank > 1) fail_on_second();
    if (depth == deepest) fail("the array has more than 3 dimensions");
    ++counts[depth];
    counts[++depth] = 0;
    row_ends = false;
  }

  void close() {
    const Index count = counts[depth];
    if (count == 0) fail("the list is empty");
    if (extents[depth] != 0 && extents[depth] != count)
      fail(formatted("the list has {}, but those before it have {}", counted(count, "item"),
                     extents[depth]));
    extents[depth--] = count;
  }

  void add(std::string_view word) {
    if (word[0] == '(' && contains(word, ", "))
      fail(excerpt(word) + " may be a tuple or a complex number; write [1, 2] or 1+2j");
    const std::optional<Number> number = number_in(word, '.', &digits);
    if (!number) fail(why_not_a_number(word));
    if (rank == 0) rank = depth;
    if (rank != depth) fail("numbers stand at different depths of brackets");
    if (std::exchange(row_ends, false) && depth == 1 && counts[1] > 0) {
      close();
      open();
    }
    ++counts[depth];
    values.push_back(number->value);
    is_complex |= number->is_complex;
  }

  [[noreturn]] void fail(std::string_view cause) const { file.fail_at(lines.number, "{}", cause); }
  [[noreturn]] void fail_on_second() const {
    fail("more follows the array; a file holds one matrix");
  }
};

}  // namespace

MatrixFile read_array(const InputFile& file, Lines lines, std::vector<std::string> notes) {
  Walk walk{file, lines};
  walk.run();
  const int rank = walk.rank;
  HostMatrix matrix = allocate(file, walk.is_complex ? Type::c64 : Type::f64,
                               Layout::dense(walk.extents[rank - 1], walk.extents[rank],
                                             Order::row_major, rank == 3 ? walk.extents[1] : 1));
  for (Index next = 0; const Scalar value : walk.values)
    store_element(matrix.type, matrix.bytes.data(), next++, value);
  if (walk.has_footer) notes.emplace_back("skipped the text below the array");
  return {.matrix = std::move(matrix),
          .rank = walk.extents[0] == 1 ? rank : 2,
          .digits = walk.digits.digits(file),
          .notes = std::move(notes)};
}

}  // namespace clgemm::matrix_io::table
