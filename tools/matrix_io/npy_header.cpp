#include "matrix_io/npy_header.hpp"

#include "core/text.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>
#include <set>

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t longest_dictionary = 1 << 20;

/// Parses {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } in any order and spacing.
class DictionaryParser {
 public:
  DictionaryParser(const InputFile& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string_view> keys;
    sequence("{", "}", [&] {
      const std::string_view key = string();
      keys.insert(key);
      expect(":");
      if (key == "descr")
        header.descr = descr();
      else if (key == "fortran_order")
        header.fortran_order = boolean();
      else if (key == "shape")
        sequence("(", ")", [&] { header.shape.push_back(extent()); });
      else
        file_.fail(formatted("the .npy header has the unknown key {}", excerpt(key)));
    });
    for (const std::string_view key : {"descr", "fortran_order", "shape"})
      if (!keys.contains(key)) file_.fail(formatted("the .npy header lacks '{}'", key));
    return header;
  }

 private:
  template <class Function>
  void sequence(std::string_view open, std::string_view close, Function parse_item) {
    expect(open);
    while (!accept(close)) {
      parse_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view descr() {
    if (accept("[")) file_.fail("the array holds records with named fields, not plain numbers");
    return string();
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const auto length = rest_.find(quote);
    if (quote == '\0' || length == std::string_view::npos) fail("a string");
    const std::string_view content = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return content;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    fail("True or False");
  }

  Index extent() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const auto value = parse_integer(digits);
    if (!value) fail("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(digits.size());
    accept("L");  // Python 2 marks long integers.
    return *value;
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(excerpt(token));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    file_.fail(
        formatted("the .npy header is damaged: expected {} at {}", expected, excerpt(rest_)));
  }

  const InputFile& file_;
  std::string_view rest_;
};

std::string_view take_all(InputFile& file, std::size_t count) {
  const std::string_view bytes = file.take(count);
  if (bytes.size() < count) file.fail("the file is truncated: it ends inside the .npy header");
  return bytes;
}

std::size_t take_little_endian(InputFile& file, std::size_t size) {
  std::size_t value = 0;
  int shift = 0;
  for (const unsigned char byte : take_all(file, size)) {
    value |= std::size_t{byte} << shift;
    shift += 8;
  }
  return value;
}

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  take_all(file, npy_magic.size());
  const std::size_t major = take_little_endian(file, 1);
  const std::size_t minor = take_little_endian(file, 1);
  if (major < 1 || major > 3 || minor != 0)
    file.fail(formatted(".npy version {}.{} is not one of 1.0, 2.0 and 3.0", major, minor));
  const std::size_t length = take_little_endian(file, major == 1 ? 2 : 4);
  if (length > longest_dictionary)
    file.fail(formatted("the .npy header claims to be {} bytes long; the limit is {}", length,
                        longest_dictionary));
  return DictionaryParser(file, take_all(file, length)).parse();
}

std::string encode(const NpyHeader& header) {
  std::string dictionary =
      formatted("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", header.descr,
                header.fortran_order ? "True" : "False", tuple_text(header.shape));
  // The data must start at a multiple of 64 bytes, after a newline.
  const std::size_t unpadded = npy_magic.size() + 4 + dictionary.size() + 1;
  dictionary.append((64 - unpadded % 64) % 64, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size() % 256),
                                       static_cast<char>(dictionary.size() / 256)};
  return std::string(npy_magic) + version_and_length + dictionary;
}

std::string tuple_text(const std::vector<Index>& shape) {
  return formatted("({}{})", joined(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace clgemm::matrix_io
