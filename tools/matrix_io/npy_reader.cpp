#include "core/text.hpp"
#include "matrix_io/allocate.hpp"
#include "matrix_io/exact_integer.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/npy_header.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace clgemm::matrix_io {
namespace {

/// Turns one element of the file, in native byte order, into one of the matrix.
using Convert = void (*)(const InputFile& file, const char* from, std::byte* to);

template <int size>
void copy_bits(const InputFile&, const char* from, std::byte* to) {
  std::memcpy(to, from, size);
}

template <class Integer>
void widen_integer(const InputFile& file, const char* from, std::byte* to) {
  Integer value;
  std::memcpy(&value, from, sizeof value);
  if constexpr (sizeof value == sizeof(double))
    if (!fits_f64(value)) file.fail(formatted("f64 cannot hold the integer {} exactly", value));
  store_element(Type::f64, to, 0, static_cast<double>(value));
}

void widen_bool(const InputFile&, const char* from, std::byte* to) {
  store_element(Type::f64, to, 0, *from == 0 ? 0 : 1);
}

template <int parts>
void round_long_double(const InputFile& file, const char* from, std::byte* to) {
  std::array<long double, parts> values;
  std::memcpy(values.data(), from, sizeof values);
  for (int part = 0; part < parts; ++part) {
    const auto rounded = static_cast<double>(values[part]);
    if (std::isinf(rounded) && !std::isinf(values[part]))
      file.fail("a longdouble is beyond the range of f64");
    store_element(Type::f64, to, part, rounded);
  }
}

struct Element {
  std::string_view code;
  Index size;
  Type type;
  Convert convert;
  const char* note = nullptr;
};

constexpr const char* long_double_note = "longdouble values were rounded to f64";

constexpr Element elements[] = {
    {"f2", 2, Type::f16, copy_bits<2>},
    {"f4", 4, Type::f32, copy_bits<4>},
    {"f8", 8, Type::f64, copy_bits<8>},
    {"c8", 8, Type::c32, copy_bits<8>},
    {"c16", 16, Type::c64, copy_bits<16>},
    {"i1", 1, Type::i8, copy_bits<1>},
    {"i2", 2, Type::f64, widen_integer<std::int16_t>},
    {"i4", 4, Type::i32, copy_bits<4>},
    {"i8", 8, Type::f64, widen_integer<std::int64_t>},
    {"u1", 1, Type::f64, widen_integer<std::uint8_t>},
    {"u2", 2, Type::f64, widen_integer<std::uint16_t>},
    {"u4", 4, Type::f64, widen_integer<std::uint32_t>},
    {"u8", 8, Type::f64, widen_integer<std::uint64_t>},
    {"b1", 1, Type::f64, widen_bool},
    {"V2", 2, Type::bf16, copy_bits<2>},
    // Only the machine's own format: the file does not say which it has.
    {sizeof(long double) == 16 ? "f16" : "f12", sizeof(long double), Type::f64,
     round_long_double<1>, long_double_note},
    {sizeof(long double) == 16 ? "c32" : "c24", 2 * sizeof(long double), Type::c64,
     round_long_double<2>, long_double_note},
};

const Element& element_of(const InputFile& file, std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const Element& element : elements)
    if (element.code == code) return element;
  file.fail(
      formatted("the element type {} is not supported; save the array as float16, "
                "float32, float64, complex64, complex128, integers or bool",
                excerpt(descr)));
}

Layout layout_of(const InputFile& file, const NpyHeader& header) {
  const auto& shape = header.shape;
  const Order order = header.fortran_order ? Order::col_major : Order::row_major;
  if (shape.empty()) return Layout::dense(1, 1);
  if (shape.size() == 1) return checked_layout(file, 1, shape[0], Order::row_major);
  if (shape.size() == 2) return checked_layout(file, shape[0], shape[1], order);
  if (shape.size() == 3) return checked_layout(file, shape[1], shape[2], order, shape[0]);
  file.fail(
      formatted("the array of shape {} is {}-D, but a vector is 1-D, a matrix 2-D and a batch 3-D",
                tuple_text(shape), shape.size()));
}

void check_length(const InputFile& file, const NpyHeader& header, Index needed, Index held) {
  if (held == needed) return;
  file.fail(formatted("the file is {}: shape {} of '{}' needs {} bytes of data, and it holds {}",
                      held < needed ? "truncated" : "too long", tuple_text(header.shape),
                      header.descr, needed, held));
}

void swap_byte_order(std::string& bytes, Index word_size) {
  for (auto word = bytes.begin(); word != bytes.end(); word += word_size)
    std::reverse(word, word + word_size);
}

}  // namespace

bool starts_like_npy(std::string_view start) { return start.starts_with(npy_magic); }

MatrixFile read_npy(InputFile& file) {
  const NpyHeader header = read_npy_header(file);
  const Element& element = element_of(file, header.descr);
  const Layout layout = layout_of(file, header);
  const Index needed = layout.end() * element.size;
  if (const auto held = file.bytes_left()) check_length(file, header, needed, *held);

  HostMatrix matrix = allocate(file, element.type, layout);
  const bool foreign = header.descr.starts_with(native_byte_order == '<' ? '>' : '<');
  // In Fortran order the batch index runs fastest; the matrices are pulled apart as they arrive.
  const Index interleaved = header.fortran_order ? layout.batch : 1;
  const bool widened = element.code.find_first_of("iub") == 0 && !is_integer(element.type);
  const bool as_they_are = interleaved == 1 && !widened && element.size == size_of(element.type);
  Index entry = 0;
  Index position = 0;

  const Index chunk_size = element.size << 14;
  std::string chunk;
  for (Index done = 0; done < needed; done += chunk_size) {
    const Index wanted = std::min(chunk_size, needed - done);
    chunk = file.take(wanted);
    if (std::ssize(chunk) < wanted) check_length(file, header, needed, done + std::ssize(chunk));
    if (foreign) swap_byte_order(chunk, element.size / parts_of(element.type));
    if (as_they_are) {
      std::memcpy(&matrix.bytes[done], chunk.data(), wanted);
      continue;
    }
    for (Index byte = 0; byte < wanted; byte += element.size) {
      const Index index = entry * layout.batch_stride + position;
      element.convert(file, &chunk[byte], &matrix.bytes[index * size_of(element.type)]);
      if (++entry == interleaved) {
        entry = 0;
        ++position;
      }
    }
  }
  if (!file.peek(1).empty()) file.fail("the file is too long: more data follows the array");
  MatrixFile result{.matrix = std::move(matrix),
                    .rank = static_cast<int>(header.shape.size()),
                    .widened = widened,
                    .may_be_bits = widened && element.size == 2};
  if (element.note != nullptr) result.notes.emplace_back(element.note);
  return result;
}

}  // namespace clgemm::matrix_io
