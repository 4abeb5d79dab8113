#include "matrix_io/encoding.hpp"

#include "matrix_io/matrix_io.hpp"

#include <iconv.h>

#include <cstdint>

namespace clgemm::matrix_io {

const char* wide_encoding(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return "UTF-16";
  const std::size_t zero = start.substr(0, 64).find('\0');
  return zero == std::string_view::npos ? nullptr : zero % 2 == 1 ? "UTF-16LE" : "UTF-16BE";
}

std::string take_as_utf8(std::string_view& bytes, const char* encoding) {
  std::string text(bytes.size() / 2 * 3, '\0');
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw FileError("this system's iconv cannot read UTF-16; save the file as UTF-8");
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data();
  std::size_t left = bytes.size(), room = text.size();
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  bytes.remove_prefix(bytes.size() - left);
  text.resize(text.size() - room);
  return text;
}

}  // namespace clgemm::matrix_io
