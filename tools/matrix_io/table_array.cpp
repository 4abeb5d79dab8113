#include "core/text.hpp"
#include "matrix_io/allocate.hpp"
#include "matrix_io/table_forms.hpp"
#include "matrix_io/table_line.hpp"

#include <array>
#include <utility>

namespace clgemm::matrix_io {
namespace {

constexpr std::string_view punctuation = "[]{},;";

/// What stands before the first bracket, such as "c = array(".
std::string_view prefix_of(std::string_view line) {
  return line.substr(0, std::min(line.find('['), line.find('{')));
}

/// Lists that stand one after another, and rows that a semicolon parts, count as the items of one
/// more list, at depth 0.
struct Walk {
  static constexpr int deepest = 3;

  const InputFile& file;
  Lines lines;
  std::function<void(std::string_view)> visit;
  /// Per depth, the items of the open list, and those of the lists that have closed.
  std::array<Index, deepest + 1> counts{}, extents{};
  /// The rank is the depth of the numbers.
  int depth = 0, rank = 0;
  bool row_ends = false, is_assigned = false, has_footer = false;

  void run() {
    while (const auto text = lines.next()) {
      std::string_view line = trimmed(*text);
      if (depth == 0) {
        if (line.empty() || is_comment(line)) continue;
        const bool opens = opens_array(line);
        has_footer |= !opens;
        if (!opens && is_letter(line[0])) continue;
        const std::string_view prefix = prefix_of(line);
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
    const std::size_t length = word_length(line, punctuation);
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
    if (!number_in(word, '.')) fail(why_not_a_number(word));
    if (rank == 0) rank = depth;
    if (rank != depth) fail("numbers stand at different depths of brackets");
    if (std::exchange(row_ends, false) && depth == 1 && counts[1] > 0) {
      close();
      open();
    }
    ++counts[depth];
    visit(word);
  }

  [[noreturn]] void fail(std::string_view cause) const { file.fail_at(lines.number, cause); }
  [[noreturn]] void fail_on_second() const {
    fail("more follows the array; a file holds one matrix");
  }
};

}  // namespace

bool opens_array(std::string_view line) {
  const std::string_view prefix = prefix_of(line), name = trimmed(prefix);
  if (prefix.size() == line.size() || (!name.empty() && !is_one_of(name.back(), "=:(")))
    return false;
  line.remove_prefix(prefix.size());
  if (take_label(line)) return false;
  take_while(line, [](char c) { return is_blank(c) || c == '[' || c == '{'; });
  return line.empty() || number_in(line.substr(0, word_length(line, punctuation)), '.');
}

MatrixFile read_array(const InputFile& file, Lines lines, std::vector<std::string> notes) {
  bool complex = false;
  Walk shape{file, lines, [&](std::string_view word) { complex |= is_one_of(word.back(), "ij)"); }};
  shape.run();
  const int rank = shape.rank;
  const Layout layout = Layout::dense(shape.extents[rank - 1], shape.extents[rank],
                                      Order::row_major, rank == 3 ? shape.extents[1] : 1);
  MatrixFile result{.matrix = allocate(file, complex ? Type::c64 : Type::f64, layout),
                    .rank = shape.extents[0] == 1 ? rank : 2,
                    .notes = std::move(notes)};
  DigitCounter digits;
  Index next = 0;
  Walk{file, lines,
       [&](std::string_view word) {
         store_element(result.matrix.type, result.matrix.bytes.data(), next++,
                       number_in(word, '.', &digits).value().value);
       }}
      .run();
  result.digits = digits.digits(file);
  if (shape.has_footer) result.notes.emplace_back("skipped the text below the array");
  return result;
}

std::optional<Type> type_named_in(std::string_view text) {
  constexpr std::size_t margin = 512;
  const std::string ends = lower_case(text.substr(0, margin)) +
                           lower_case(text.substr(text.size() - std::min(margin, text.size())));
  constexpr std::pair<std::string_view, Type> names[] = {
      {"bfloat16", Type::bf16}, {"float16", Type::f16},   {"float32", Type::f32},
      {"float64", Type::f64},   {"complex64", Type::c32}, {"complex128", Type::c64},
      {"int8", Type::i8},       {"int32", Type::i32}};
  // NumPy, PyTorch and their kin; pandas; Julia.
  for (const std::string_view before : {"dtype=", "dtype: ", "matrix{", "vector{"}) {
    if (!contains(ends, before)) continue;
    std::string_view rest = std::string_view(ends).substr(ends.rfind(before) + before.size());
    take_prefix(rest, "dtype(");
    const auto name =
        take_while(rest, [](char c) { return is_letter(c) || is_digit(c) || c == '.'; });
    for (const auto& [spelling, type] : names)
      if (name.substr(name.rfind('.') + 1) == spelling) return type;
  }
  return std::nullopt;
}

}  // namespace clgemm::matrix_io
