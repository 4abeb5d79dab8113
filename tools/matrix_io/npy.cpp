// NumPy's format: a magic string, a version, a Python dictionary, and the elements.
#include "matrix_io/formats.hpp"

#include <cmath>
#include <cstring>
#include <set>

namespace clgemm::matrix_io {
namespace {

constexpr char native_byte_order = std::endian::native == std::endian::little ? '<' : '>';

struct NpyHeader {
  std::string descr;  ///< Byte order, kind and size, as in "<f4".
  bool fortran_order = false;
  std::vector<Index> shape;

  /// As Python prints a tuple: "(2, 3)" or "(5,)".
  std::string tuple() const {
    return formatted("({}{})", joined(shape, ", "), shape.size() == 1 ? "," : "");
  }
};

/// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } in any order and spacing.
NpyHeader parse_dictionary(const InputFile& file, std::string_view rest) {
  const auto expect = [&](bool found, std::string_view what) {
    if (!found) file.fail("the .npy header is damaged: expected {} at {}", what, excerpt(rest));
  };
  const auto accept = [&](std::string_view token) {
    take_while(rest, [](char c) { return is_one_of(c, " \t\r\n"); });
    return take_prefix(rest, token);
  };
  const auto string = [&] {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t length = rest.find(quote);
    expect(quote != '\0' && length != none, "a string");
    return std::exchange(rest, rest.substr(length + 1)).substr(0, length);
  };
  const auto sequence = [&](std::string_view open, std::string_view close, auto parse_item) {
    expect(accept(open), excerpt(open));
    while (!accept(close)) {
      parse_item();
      if (!accept(",")) return expect(accept(close), excerpt(close));
    }
  };

  NpyHeader header;
  std::set<std::string_view> keys;
  sequence("{", "}", [&] {
    const std::string_view key = *keys.insert(string()).first;
    expect(accept(":"), "':'");
    if (key == "descr") {
      if (accept("[")) file.fail("the array holds records with named fields, not plain numbers");
      header.descr = string();
    } else if (key == "fortran_order") {
      header.fortran_order = accept("True");
      expect(header.fortran_order || accept("False"), "True or False");
    } else if (key == "shape") {
      sequence("(", ")", [&] {
        std::string_view after = rest;
        const std::optional<Index> extent = parse_integer(take_digits(after));
        expect(extent.has_value(), "an extent from 0 to 2^63 - 1");
        header.shape.push_back(*extent);
        rest = after;
        accept("L");  // Python 2 marks long integers.
      });
    } else {
      file.fail("the .npy header has the unknown key {}", excerpt(key));
    }
  });
  for (const std::string_view key : {"descr", "fortran_order", "shape"})
    if (!keys.contains(key)) file.fail("the .npy header lacks '{}'", key);
  return header;
}

NpyHeader read_header(InputFile& file) {
  constexpr std::size_t longest = 1 << 20;
  const auto take = [&](std::size_t count) {
    if (file.peek(count).size() < count)
      file.fail("the file is truncated: it ends inside the .npy header");
    return file.take(count);
  };
  const auto take_byte = [&]() -> std::size_t { return take(1)[0] & 0xff; };
  take(npy_magic.size());
  const std::size_t major = take_byte(), minor = take_byte();
  if (major < 1 || major > 3 || minor != 0)
    file.fail(".npy version {}.{} is not one of 1.0, 2.0 and 3.0", major, minor);
  std::size_t length = 0;
  for (int shift = 0; shift < (major == 1 ? 16 : 32); shift += 8) length |= take_byte() << shift;
  if (length > longest)
    file.fail("the .npy header claims to be {} bytes long; the limit is {}", length, longest);
  return parse_dictionary(file, take(length));
}

template <class Stored>
double to_f64(const InputFile& file, const char* bytes) {
  Stored value;
  std::memcpy(&value, bytes, sizeof value);
  if constexpr (std::is_integral_v<Stored>) {
    return exact_f64(file, value);
  } else {
    const auto rounded = static_cast<double>(value);
    if (std::isinf(rounded) && !std::isinf(value))
      file.fail("a longdouble is beyond the range of f64");
    return rounded;
  }
}

struct Element {
  std::string_view code;
  Index size;
  Type type;
  /// For each part, in this machine's byte order. Null where the bits stay as they are.
  double (*convert)(const InputFile& file, const char* bytes) = nullptr;
};

constexpr Element elements[] = {
    {"f2", 2, Type::f16},
    {"f4", 4, Type::f32},
    {"f8", 8, Type::f64},
    {"c8", 8, Type::c32},
    {"c16", 16, Type::c64},
    {"V2", 2, Type::bf16},
    {"i1", 1, Type::i8},
    {"i2", 2, Type::f64, to_f64<std::int16_t>},
    {"i4", 4, Type::i32},
    {"i8", 8, Type::f64, to_f64<std::int64_t>},
    {"u1", 1, Type::f64, to_f64<std::uint8_t>},
    {"u2", 2, Type::f64, to_f64<std::uint16_t>},
    {"u4", 4, Type::f64, to_f64<std::uint32_t>},
    {"u8", 8, Type::f64, to_f64<std::uint64_t>},
    {"b1", 1, Type::f64, [](const InputFile&, const char* byte) { return *byte == 0 ? 0.0 : 1.0; }},
    // Only the machine's own format: the file does not say which it has.
    {sizeof(long double) == 16 ? "f16" : "f12", sizeof(long double), Type::f64,
     to_f64<long double>},
    {sizeof(long double) == 16 ? "c32" : "c24", 2 * sizeof(long double), Type::c64,
     to_f64<long double>},
};

constexpr Element bare_byte{"", 1, Type::i8};

const Element& element_of(const InputFile& file, std::string_view descr, bool keeps_bytes) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  // So NumPy saves the fp8 of JAX and ml_dtypes.
  const bool is_untyped = code == "V1" || code == "f1";
  if (keeps_bytes && (is_untyped || code == "u1" || code == "i1")) return bare_byte;
  if (is_untyped)
    file.fail(
        "its 1-byte elements have no type; for A or B, say e4m3 or e5m2 with --type or --b-type");
  for (const Element& element : elements)
    if (element.code == code) return element;
  file.fail(
      "the element type {} is not supported; save the array as float16, "
      "float32, float64, complex64, complex128, integers or bool",
      excerpt(descr));
}

Layout layout_of(const InputFile& file, const NpyHeader& header) {
  const auto& shape = header.shape;
  const Order order = header.fortran_order ? Order::col_major : Order::row_major;
  if (shape.empty()) return Layout::dense(1, 1);
  if (shape.size() == 1) return checked_layout(file, 1, shape[0], Order::row_major);
  if (shape.size() == 2) return checked_layout(file, shape[0], shape[1], order);
  if (shape.size() == 3) return checked_layout(file, shape[1], shape[2], order, shape[0]);
  file.fail("the array of shape {} is {}-D, but a vector is 1-D, a matrix 2-D and a batch 3-D",
            header.tuple(), shape.size());
}

}  // namespace

MatrixFile read_npy(InputFile& file, bool keeps_bytes) {
  const NpyHeader header = read_header(file);
  const Element& element = element_of(file, header.descr, keeps_bytes);
  const Layout layout = layout_of(file, header);
  const Index needed = layout.end() * element.size;
  const auto check_length = [&](Index held) {
    if (held == needed) return;
    file.fail("the file is {}: shape {} of '{}' needs {} bytes of data, and it holds {}",
              held < needed ? "truncated" : "too long", header.tuple(), header.descr, needed, held);
  };
  check_length(file.bytes_left().value_or(needed));

  HostMatrix matrix = allocate(file, element.type, layout);
  const bool foreign = header.descr.starts_with(native_byte_order == '<' ? '>' : '<');
  // In Fortran order the batch index runs fastest; the matrices are pulled apart as they arrive.
  const Index interleaved = header.fortran_order ? layout.batch : 1;
  const Index part_size = element.size / parts_of(element.type), chunk_size = element.size << 14;
  std::string chunk;
  for (Index done = 0; done < needed; done += chunk_size) {
    const Index wanted = std::min(chunk_size, needed - done);
    chunk = file.take(wanted);
    if (std::ssize(chunk) < wanted) check_length(done + std::ssize(chunk));
    for (auto part = chunk.begin(); foreign && part != chunk.end(); part += part_size)
      std::reverse(part, part + part_size);
    const Index run = interleaved == 1 && !element.convert ? wanted : element.size;
    for (Index byte = 0, number = done / element.size; byte < wanted; byte += run, ++number) {
      const Index index = number % interleaved * layout.batch_stride + number / interleaved;
      std::byte* to = &matrix.bytes[index * size_of(element.type)];
      if (!element.convert) std::memcpy(to, &chunk[byte], run);
      for (int part = 0; element.convert && part < parts_of(element.type); ++part)
        store_element(Type::f64, to, part, element.convert(file, &chunk[byte + part * part_size]));
    }
  }
  if (!file.peek(1).empty()) file.fail("the file is too long: more data follows the array");

  const bool widened = element.convert && is_one_of(element.code[0], "iub");
  MatrixFile result{.matrix = std::move(matrix),
                    .rank = static_cast<int>(header.shape.size()),
                    .widened = widened,
                    .may_be_bits = widened && element.size == 2,
                    .holds_bytes = &element == &bare_byte};
  if (element.convert && !widened)
    result.notes.emplace_back("longdouble values were rounded to f64");
  return result;
}

void write_npy(AtomicFile& file, const HostView& matrix, const Axes& axes) {
  const Layout& layout = matrix.layout;
  // NumPy has no bf16, and f32 holds all of its values.
  const Type stored = matrix.type == Type::bf16 ? Type::f32 : matrix.type;
  const char byte_order = size_of(stored) == 1 ? '|' : native_byte_order;
  const char kind = is_integer(stored) ? 'i' : is_complex(stored) ? 'c' : 'f';
  // A batch in Fortran order would interleave its matrices.
  NpyHeader header{formatted("{}{}{}", byte_order, kind, size_of(stored)),
                   layout.batch == 1 && lies_by_columns(layout),
                   {}};
  if (axes.batch || layout.batch != 1) header.shape.push_back(layout.batch);
  if (axes.rows || layout.rows != 1) header.shape.push_back(layout.rows);
  if (axes.cols || layout.cols != 1) header.shape.push_back(layout.cols);

  std::string dictionary =
      formatted("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", header.descr,
                header.fortran_order ? "True" : "False", header.tuple());
  // The data must start at a multiple of 64 bytes, after a newline.
  const std::size_t unpadded = npy_magic.size() + 4 + dictionary.size() + 1;
  dictionary.append((64 - unpadded % 64) % 64, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size() % 256),
                                       static_cast<char>(dictionary.size() / 256)};
  file.write(std::string(npy_magic) + version_and_length + dictionary);
  write_raw(file, matrix, stored, header.fortran_order);
}

}  // namespace clgemm::matrix_io
