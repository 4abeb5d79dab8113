// From bytes to text. A table's syntax is ASCII, so UTF-8 and 8-bit code pages are read as they
// are.
#pragma once

#include <string>
#include <string_view>

namespace clgemm::matrix_io {

/// iconv's name for the UTF-16 that a file starts in, or null.
const char* wide_encoding(std::string_view start);

/// Takes from `bytes` all that is valid in `encoding`, and returns it as UTF-8.
std::string take_as_utf8(std::string_view& bytes, const char* encoding);

}  // namespace clgemm::matrix_io
