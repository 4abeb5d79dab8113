// A buffer as it lay in memory.
#include "core/arithmetic.hpp"
#include "core/footprint.hpp"
#include "matrix_io/formats.hpp"

#include <cstring>

namespace clgemm::matrix_io {
namespace {

/// The elements that a dump may hold: the padding after the last one need not be there.
struct Span {
  Index least, most;

  explicit Span(const Layout& at) : least(at.end()), most(std::max(least, at.offset)) {
    if (at.empty()) return;
    const Index last_matrix = at.index(at.batch - 1, 0, 0);
    const Index lines = std::max(at.rows * at.row_stride, at.cols * at.col_stride);
    most = last_matrix + std::max(lines, at.batch_stride);
  }

  bool admits(Index bytes, Type type) const {
    const Index length = format_of(type).block_length, blocks = bytes / size_of(type);
    return bytes % size_of(type) == 0 && ceil_div(least, length) <= blocks &&
           blocks <= most / length;
  }
};

/// What else a dump of this size could be.
std::string hint_for(const RawOptions& raw, Index bytes) {
  std::vector<std::string_view> types;
  for (const Type type : all_types)
    if (is_saved_as_bytes(type) == is_saved_as_bytes(raw.type) &&
        Span(raw.layout).admits(bytes, type))
      types.push_back(name_of(type));
  std::string hint = types.empty() ? "" : formatted("; {} would fit", joined(types, " or "));
  constexpr Index record_marks = 8;
  if (bytes > record_marks && Span(raw.layout).admits(bytes - record_marks, raw.type))
    hint += "; if it is a record of Fortran's, write it with access='stream'";

  Layout other = raw.layout;
  if (other.empty() || other.batch_stride <= 0) return hint;
  other.batch = 1;
  other.batch +=
      (std::min(bytes / size_of(raw.type), max_index / 256) * format_of(raw.type).block_length -
       other.end()) /
      other.batch_stride;
  if (other.batch < 1 || !Span(other).admits(bytes, raw.type)) return hint;
  if (other.batch == 1) return hint + "; one matrix for the whole batch (a stride of 0) would fit";
  return hint + formatted("; a batch of {} would fit", other.batch);
}

std::string description_of(const RawOptions& raw) {
  const Layout& layout = raw.layout;
  std::string shape = describe(layout);
  if (shape.ends_with(',')) shape.pop_back();
  return formatted("{}-major {}, {}", layout.col_stride == 1 ? "row" : "col", name_of(raw.type),
                   shape);
}

void check_size(const InputFile& file, const RawOptions& raw, Index bytes) {
  const Span span(raw.layout);
  if (span.admits(bytes, raw.type)) return;
  const Format format = format_of(raw.type);
  const std::string most =
      span.most > span.least ? formatted(" to {}", format.bytes(span.most)) : "";
  file.fail("the dump holds {} bytes, but {}, takes {}{}{}", bytes, description_of(raw),
            format.bytes(span.least), most, hint_for(raw, bytes));
}

}  // namespace

MatrixFile read_raw(InputFile& file, const RawOptions& raw) {
  const Layout& at = raw.layout;
  if (!at.empty() &&
      (!reach_of(at) || std::max({at.row_stride, at.col_stride, at.batch_stride}) > max_index))
    file.fail("{}, is too large to index", description_of(raw));
  if (const auto held = file.bytes_left()) check_size(file, raw, *held);

  HostMatrix matrix = allocate(file, raw.type, at);
  const Index needed = std::ssize(matrix.bytes);
  const Index most = format_of(raw.type).bytes(std::min(Span(at).most, max_index));
  Index held = 0;
  for (std::string_view chunk; !(chunk = file.take(1 << 16)).empty(); held += std::ssize(chunk)) {
    if (held > most)
      file.fail("the dump holds more than the {} bytes of {}", most, description_of(raw));
    if (held < needed)
      std::memcpy(&matrix.bytes[held], chunk.data(), std::min(std::ssize(chunk), needed - held));
  }
  check_size(file, raw, held);
  return {.matrix = std::move(matrix), .notes = {"read as a raw dump of " + description_of(raw)}};
}

void write_raw(AtomicFile& file, const HostView& matrix, Type stored, bool by_columns) {
  const HostView lines = by_columns ? matrix.transposed() : matrix;
  const Layout& layout = lines.layout;
  if (layout.empty()) return;
  std::string bytes(layout.cols * size_of(stored), '\0');
  for (Index entry = 0; entry < layout.batch; ++entry)
    for (Index row = 0; row < layout.rows; ++row) {
      for (Index col = 0; col < layout.cols; ++col)
        store_element(stored, bytes.data(), col, lines.at(entry, row, col));
      file.write(bytes);
    }
}

}  // namespace clgemm::matrix_io
